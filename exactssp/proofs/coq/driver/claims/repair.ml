(* The claim repair: its values, both step costs, and the merged model. *)

open Json
open Reading

(* What the checks need of a claim about optimal values. Infinite values are read as 0. *)
type optimum = { left_out : int -> bool; policy : int -> int; rank : int -> int; values : int -> Proved.q }

let optimum m claim =
  let signs, values = extended_costs m (field claim "values") in
  let left_out i = match signs with Some signs -> signs.(i) > 0 | None -> false in
  { left_out; policy = naturals m (field claim "policy"); rank = naturals m (field claim "rank"); values }

let least m best section =
  let part = field section in
  let tight_loop step_cost =
    let tight_states, tight_member, tight_actions = Evidence.loop m (part "loop") in
    let tight_potential = costs m (part "potential") in
    { Proved.LeastStepCost.step_cost; tight_potential; tight_states; tight_member; tight_actions }
  in
  Claim.proves "without the states that cannot be sure to end, Assumption 1.1 holds just for step costs above the least"
    (Proved.LeastStepCost.check_least_step_cost m.rules best.left_out best.policy best.rank (naturals m (part "level"))
       (Option.map tight_loop (Evidence.unless "-inf" (part "step_cost"))))

let greatest m best section =
  Claim.proves "optimal policies are optimal without the step cost if it is between 0 and the greatest, and not above"
    (Proved.GreatestStepCost.check_greatest_step_cost m.rules best.left_out best.policy best.rank best.values
       (Evidence.unless "inf" (field section "step_cost")) (costs m (field section "values")))

let merged m best section =
  let inner = Claim.model_of (field section "certificate") in
  require (List.mem_assoc "values" inner.claims && not (List.mem_assoc "repair" inner.claims)) "no merged values";
  let claim = List.assoc "values" inner.claims in
  let inner_best = optimum inner claim in
  let is_fit = inner.maximize = m.maximize && not (boolean (field claim "given")) in
  let assumption = if is_fit then Evidence.assumption inner else Proved.Loops.Coq_not_proved in
  (* A state that is left out need have no offset. *)
  let offsets = per_state m Fun.id (field section "offsets") in
  let offset i = as_cost m.maximize (offsets i) in
  Claim.proves "the merged model meets Assumption 1.1, and has the finite values up to the offsets"
    (List.concat_map (fun (theorem : Claim.theorem) -> theorem.rules) (Claim.theorems inner)
    @ Proved.Merged.check_merged m.rules best.left_out best.policy best.rank best.values inner.rules assumption
        inner_best.policy inner_best.rank inner_best.values (naturals m (field section "states")) offset)

let read m claim =
  let values = field claim "values" in
  require (not (boolean (field values "given"))) "a repair needs the optimal values";
  let best = optimum m values in
  let optional read key = if field claim key = Null then [] else read m best (field claim key) in
  Values.read m values @ least m best (field claim "least") @ optional greatest "greatest" @ optional merged "merged"

let () = Claim.register "repair" read
