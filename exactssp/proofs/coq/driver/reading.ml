(* The model and the evidence of a certificate, as the functions that the rules speak of. *)

open Json

exception Not_covered of string

(* Large models repeat their numbers. Each text has one slot, which keeps the last that was read there. *)
let memoized read =
  let slots = Array.make 0x10000 None in
  let rec hash text at so_far =
    if at < 0 then so_far else hash text (at - 1) ((31 * so_far) + Char.code text.[at])
  in
  fun text ->
    let slot = hash text (Int.min (String.length text) 16 - 1) 0 land 0xffff in
    match slots.(slot) with
    | Some (known, answer) when String.equal known text -> answer
    | _ ->
        let answer = read text in
        slots.(slot) <- Some (text, answer);
        answer

let digits text =
  require (text <> "" && String.for_all (fun c -> '0' <= c && c <= '9') text) "a number is not a fraction";
  Z.of_string_base 10 text

let integer text =
  if String.starts_with ~prefix:"-" text then Z.neg (digits (String.sub text 1 (String.length text - 1)))
  else digits text

(* Coq's denominators are positive by their type, so this test is part of soundness. *)
let denominator =
  memoized (fun text ->
      let bottom = digits text in
      require (Z.sign bottom > 0) "a denominator is 0";
      bottom)

let read_fraction text =
  match String.index_opt text '/' with
  | None -> { Proved.qnum = integer text; qden = Z.one }
  | Some bar ->
      let bottom = String.sub text (bar + 1) (String.length text - bar - 1) in
      { Proved.qnum = integer (String.sub text 0 bar); qden = denominator bottom }

let fraction =
  let read = memoized read_fraction in
  fun item -> read (text item)

(* [claims] are all that the certificate makes about the model. *)
type model = { rules : Proved.Meaning.model; size : int; maximize : bool; claims : (string * Json.t) list }

(* Rewards are negated, so that the rules speak of costs. *)
let as_cost =
  let negated = memoized (fun text -> let number = read_fraction text in { number with qnum = Z.neg number.qnum }) in
  fun maximize item -> if maximize then negated (text item) else fraction item

let state size item =
  let i = natural item in
  require (i < size) "a state is out of range";
  i

let sum = Array.fold_left ( + ) 0

(* Splits the entries 0, 1, 2, ... into consecutive lists of these lengths. *)
let grouped lengths entry =
  let stop = ref 0 in
  let rec collect first k later = if k < first then later else collect first (k - 1) (entry k :: later) in
  Array.map (fun length -> stop := !stop + length; collect (!stop - length) (!stop - 1) []) lengths

let model certificate =
  let section = field certificate "model" and claims = members (field certificate "claims") in
  let column key count read = array count read (field section key) in
  let size = length (field section "states") and maximize = boolean (field section "maximize") in
  let action_counts = column "action_counts" size natural in
  let outcome_counts = column "outcome_counts" (sum action_counts) natural in
  let outcomes = sum outcome_counts in
  let successors = column "successors" outcomes (state size) in
  let probabilities = column "probabilities" outcomes fraction in
  let costs = column "costs" outcomes (as_cost maximize) in
  let outcome k = { Proved.Meaning.next = successors.(k); probability = probabilities.(k); cost = costs.(k) } in
  let actions = grouped action_counts (Array.get (grouped outcome_counts outcome)) in
  { rules = { Proved.Meaning.size; listed = Array.get actions }; size; maximize; claims }

let per_state m read items = Array.get (array m.size read items)
let naturals m = per_state m natural
let costs m = per_state m (as_cost m.maximize)

(* If any cost is infinite, the sign of each state's infinity (0 if it is finite); and the costs with 0 for those. *)
let extended_costs m items =
  let direction = if m.maximize then -1 else 1 in
  let sign item = match text item with "inf" -> direction | "-inf" -> -direction | _ -> 0 in
  let read item = as_cost m.maximize (if sign item = 0 then item else Text "0") in
  let is_any_infinite = ref false in
  let finite = per_state m (fun item -> if sign item <> 0 then is_any_infinite := true; read item) items in
  ((if !is_any_infinite then Some (array m.size sign items) else None), finite)

let states m items = array (length items) (state m.size) items

(* A function that is [otherwise] except at these states. *)
let at_states m listed entries otherwise =
  let table = Array.make m.size otherwise in
  Array.iteri (fun k i -> table.(i) <- entries k) listed;
  Array.get table

let membership m listed = at_states m listed (fun _ -> true) false

(* An empty set gets a member that is out of range, which the rule no-goal rejects. *)
let some_member m listed = if Array.length listed = 0 then m.size else listed.(0)

(* The keys lower and upper of a claim. A null upper is the same as lower. *)
let bounds read claim =
  let lower = read (field claim "lower") in
  (lower, if field claim "upper" = Null then lower else read (field claim "upper"))

(* The same, with the cheaper one first. *)
let sides m read claim =
  let lower, upper = bounds read claim in
  if m.maximize then (upper, lower) else (lower, upper)

let optional read item = if item = Null then None else Some (read item)
let set m items = membership m (states m items)
