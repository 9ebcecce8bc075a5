(* The oscillations of the claim policy_total, with the hints that Waves.v asks for.
   The rules confirm all of it, so a fault here can only lose a proof. *)

open Json
open Reading

type part = { period : int; waves : Proved.q array array; wave : int array; shift : int array }

(* The limit of checker.py. *)
let longest_period = 1_000_000

let below bound item =
  let n = natural item in
  require (n < bound) "a wave or a shift is out of range";
  n

let read_part m section =
  let listed = field section "waves" in
  let waves = array (length listed) (fun wave -> array (length wave) (as_cost m.maximize) wave) listed in
  require (Array.length waves > 0 && Array.length waves.(0) > 0) "an oscillation has no wave, or an empty one";
  let period = Array.length waves.(0) in
  require (Array.for_all (fun wave -> Array.length wave = period) waves) "the waves of an oscillation differ in length";
  let column key bound = array m.size (below bound) (field section key) in
  { period; waves; wave = column "wave" (Array.length waves); shift = column "shift" period }

(* The answer that is stored for a list, or else a new one. OCaml's own hash would look only at the first entries. *)
let remembered table entries make =
  let key = (List.fold_left Hashtbl.seeded_hash 0 entries, entries) in
  match Hashtbl.find_opt table key with
  | Some answer -> answer
  | None ->
      let answer = make () in
      Hashtbl.add table key answer;
      answer

let wave_from part origin i = (part.wave.(i), (((part.shift.(i) - origin) mod part.period) + part.period) mod part.period)

(* Each exact state gets the first one whose equation is the same, up to a shift. *)
let oscillation m row is_exact part =
  let known = Hashtbl.create 16 in
  let peer i =
    let term chance j = (chance, wave_from part part.shift.(i) j) in
    let terms = List.rev_map (fun (o : Proved.Meaning.outcome) -> term o.probability o.next) (row i) in
    if is_exact i then remembered known (term { Proved.qnum = Z.one; qden = Z.one } i :: terms) (fun () -> i) else i
  in
  {
    Proved.Waves.wave_period = Z.of_int part.period;
    wave_entry = (fun wave step -> part.waves.(wave).(Z.to_int step));
    wave_of = Array.get part.wave;
    shift_of = (fun i -> Z.of_int part.shift.(i));
    wave_peer = Array.get (Array.init m.size peer);
  }

(* These oscillations, in groups whose common periods are coprime. *)
let coprime_groups parts numbers =
  let join groups n =
    let own = Z.of_int parts.(n).period in
    let apart, linked = List.partition (fun (period, _) -> Z.equal (Z.gcd period own) Z.one) groups in
    let period = List.fold_left (fun common (period, _) -> Z.lcm common period) own linked in
    require (Z.leq period (Z.of_int longest_period)) "some waves repeat together only after too many steps";
    (period, n :: List.concat_map snd linked) :: apart
  in
  List.fold_left join [] numbers

(* The least sum of these oscillations at a state, and a step at which they have it. *)
let least_sum parts (period, members) i =
  let entry step part = part.waves.(part.wave.(i)).((part.shift.(i) + step) mod part.period) in
  let sum step = Proved.Waves.add_each (fun n -> entry step parts.(n)) members in
  let least = ref (sum 0, 0) in
  for step = 1 to Z.to_int period - 1 do
    let here = sum step in
    if Proved.Rules.is_less here (fst !least) then least := (here, step)
  done;
  !least

(* The Chinese remainder theorem, for two steps with coprime periods. *)
let common_step (step, period) (other_step, other_period) =
  let _, inverse, _ = Z.gcdext period other_period in
  (Z.(step + (period * erem ((other_step - step) * inverse) other_period)), Z.mul period other_period)

(* The groups, and for each [wanted] state those that it uses, with its lead, and a step at which all are least. *)
let lowest_sums m parts wanted =
  let groups = Queue.create () and known_groups = Hashtbl.create 16 and known_splits = Hashtbl.create 16 in
  let use ((period, members) as group) i =
    let origin = Array.get parts.(List.hd members).shift in
    let add_group () =
      let least, step = least_sum parts group i in
      Queue.add { Proved.Waves.group_state = i; group_members = members; group_period = period; group_least = least } groups;
      (Queue.length groups - 1, i, step)
    in
    let terms = List.rev_map (fun n -> (n, wave_from parts.(n) (origin i) i)) members in
    let number, sample, step = remembered known_groups terms add_group in
    let lead = origin i - origin sample in
    ((number, Z.of_int lead), (Z.of_int (step - lead), period))
  in
  let is_zero entry = Z.sign entry.Proved.qnum = 0 in
  let is_flat = Array.map (fun part -> Array.map (Array.for_all is_zero) part.waves) parts in
  let numbers = List.init (Array.length parts) Fun.id in
  let hints i =
    let flat, moving = List.partition (fun n -> is_flat.(n).(parts.(n).wave.(i))) numbers in
    let split = remembered known_splits moving (fun () -> coprime_groups parts moving) in
    let used = List.rev_map (fun group -> use group i) split in
    let still = List.rev_map (fun n -> fst (use (Z.of_int parts.(n).period, [ n ]) i)) flat in
    (List.rev_append (List.rev_map fst used) still, fst (List.fold_left common_step (Z.zero, Z.one) (List.rev_map snd used)))
  in
  let by_state = Array.init m.size (fun i -> if numbers <> [] && wanted i then hints i else ([], Z.zero)) in
  (Array.of_seq (Queue.to_seq groups), by_state)

let read m row ~is_exact ~needs_least sections =
  let parts = array (length sections) (read_part m) sections in
  let groups, by_state = lowest_sums m parts needs_least in
  {
    Proved.Waves.oscillation_count = Array.length parts;
    oscillation_at = Array.get (Array.map (oscillation m row is_exact) parts);
    group_count = Array.length groups;
    group_at = Array.get groups;
    groups_of = (fun i -> fst by_state.(i));
    lowest_step = (fun i -> snd by_state.(i));
  }
