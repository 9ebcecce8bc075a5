(* Evidence that the claims margin and repair share. *)

open Json
open Reading

(* A number, or None for this spelling of infinity. *)
let unless infinity item = if text item = infinity then None else Some (fraction item)

(* A closed set: the test of membership, a member, and a policy that takes its actions. *)
let loop m section =
  let listed = states m (field section "states") in
  let actions = array (Array.length listed) natural (field section "actions") in
  (membership m listed, some_member m listed, at_states m listed (Array.get actions) 0)

(* How the claims about a model prove Assumption 1.1. *)
let assumption m =
  let affirmed name =
    match List.assoc_opt name m.claims with Some claim when boolean (field claim "verdict") -> Some (field claim) | _ -> None
  in
  match (affirmed "all_policies_proper", affirmed "proper_policy_exists", affirmed "improper_policies_diverge") with
  | Some every, _, _ -> Proved.Loops.Coq_by_all_proper (naturals m (every "rank"))
  | None, Some exists, Some diverge ->
      Proved.Loops.Coq_by_both_parts
        ( naturals m (exists "policy"), naturals m (exists "rank"),
          naturals m (diverge "level"), costs m (diverge "potential"), naturals m (diverge "rank") )
  | _ -> Proved.Loops.Coq_not_proved
