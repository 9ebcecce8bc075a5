(* The claim reach, with or without a counter. *)

open Json
open Reading

(* The evidence has an entry for each of so many states or nodes. The rules may ask for a node that is not listed. *)
let with_evidence count claim check =
  let column read otherwise items =
    let entries = array count read items in
    fun i -> if i < count then entries.(i) else otherwise
  in
  let lower, upper = bounds (column fraction (fraction (Text "0"))) claim in
  check (column natural 0 (field claim "policy")) (column natural 0 (field claim "rank")) lower upper

let amount item = Z.of_int (natural item)

let unit_cost m item =
  require (Z.sign (fraction item).qnum > 0) "the unit is not positive";
  as_cost m.maximize item

let counted m claim greatest target avoid =
  let part = field (field claim "counter") in
  let unit_cost = optional (unit_cost m) (part "unit") in
  let counter = { Proved.Meaning.unit_cost; least = amount (part "least"); most = optional amount (part "most") } in
  let nodes = length (part "states") and state = Array.get (states m (part "states")) in
  let spent = Array.get (array nodes amount (part "spent")) and start = Array.to_list (states m (field claim "start")) in
  Claim.proves "from the start, the best probabilities over all strategies, and the policy's, lie between the bounds"
    (with_evidence nodes claim
       (Proved.Counter.check_counted_reach m.rules counter target avoid nodes state spent greatest start))

let read m claim =
  let part = field claim in
  let greatest = boolean (part "greatest") and target = set m (part "target") and avoid = set m (part "avoid") in
  if part "counter" <> Null then counted m claim greatest target avoid
  else
    Claim.proves "the best probabilities over all strategies, and the policy's, lie between the bounds"
      (with_evidence m.size claim (Proved.Reach.check_reach m.rules greatest target avoid))

let () = Claim.register "reach" read
