(* The claim policy_total, and its enclosure. Only the policy and the values enter the theorems; the rest is evidence. *)

open Json
open Reading
module By_class = Map.Make (Int)

(* Where the values are infinite, and the finite ones. *)
let totals m section =
  let signs, numbers = extended_costs m (field section "values") in
  let kind i =
    match signs with
    | Some signs when signs.(i) > 0 -> Proved.Meaning.Coq_plus_infinity
    | Some signs when signs.(i) < 0 -> Proved.Meaning.Coq_minus_infinity
    | _ -> Proved.Meaning.Coq_finite
  in
  (kind, numbers)

(* [places] gets each state's place in this class. A class may be listed more than once, in different orders. *)
let phased_class m row places number section =
  let listed = states m (field section "states") in
  let size = Array.length listed in
  let enter p i =
    require (not (By_class.mem number places.(i))) "a set of states has repeats";
    places.(i) <- By_class.add number p places.(i)
  in
  Array.iteri enter listed;
  let place i = Option.value (By_class.find_opt number places.(i)) ~default:size in
  let depth = Array.make (size + 1) 0 in
  let follow p i =
    List.find_opt (fun (o : Proved.Meaning.outcome) -> place o.next < p) (row i)
    |> Option.iter (fun (o : Proved.Meaning.outcome) -> depth.(p) <- 1 + depth.(place o.next))
  in
  Array.iteri follow listed;
  {
    Proved.Phases.class_size = size;
    class_state = Array.get listed;
    class_share = Array.get (array size fraction (field section "distribution"));
    place_in = place;
    depth_in = (fun i -> Z.of_int depth.(place i));
  }

let evidence m policy kind section =
  let part = field section and row = Proved.Meaning.taken m.rules policy in
  let gains = per_state m (function Null -> None | gain -> Some (as_cost m.maximize gain)) (part "gains") in
  let is_exact i = Option.is_some (gains i) and zero = fraction (Text "0") in
  let needs_least i = is_exact i && kind i = Proved.Meaning.Coq_finite && not (Proved.Meaning.is_goal m.rules i) in
  let places = Array.make m.size By_class.empty and class_count = length (part "classes") in
  let classes = Array.mapi (phased_class m row places) (array class_count Fun.id (part "classes")) in
  {
    Proved.PolicyTotal.total_rank = naturals m (part "rank");
    is_exact;
    gain_of = (fun i -> Option.value (gains i) ~default:zero);
    total_descent = naturals m (part "descent");
    class_count;
    class_at = Array.get classes;
    class_of = (fun i -> Option.fold ~none:class_count ~some:fst (By_class.choose_opt places.(i)));
    total_waves = Wave_hints.read m row ~is_exact ~needs_least (part "oscillations");
  }

let read m claim =
  let policy = naturals m (field claim "policy") and kind, values = totals m claim in
  Claim.proves "the values, finite or not, are the policy's expected totals, whether or not it ends"
    (Proved.PolicyTotal.check_policy_total m.rules policy kind (evidence m policy kind claim) values
       (costs m (field claim "potential")))

let read_enclosure m claim =
  let shared = field claim "shared" and bound side = (totals m side, costs m (field side "potential")) in
  let policy = naturals m (field shared "policy") in
  let ((kind, cheaper), cheaper_potential), ((dearer_kind, dearer), dearer_potential) = sides m bound claim in
  Claim.proves "the policy's expected totals are infinite as stated, and elsewhere lie between the bounds"
    (Proved.PolicyTotal.check_total_enclosure m.rules policy kind dearer_kind (evidence m policy kind shared) cheaper
       cheaper_potential dearer dearer_potential)

let () =
  Claim.register "policy_total" read;
  Claim.register "enclosure of policy_total" read_enclosure
