(* The claim all_policies_proper, with either verdict. *)

open Json
open Reading
open Proved.AllProper

let read m claim =
  let part = field claim in
  if boolean (part "verdict") then
    Claim.proves "every policy is proper, and Assumption 1.1 holds" (check_all_proper m.rules (naturals m (part "rank")))
  else
    let loop = states m (part "states") in
    let policy = at_states m loop (Array.get (array (Array.length loop) natural (part "actions"))) 0 in
    Claim.proves "not every policy is proper"
      (check_some_improper m.rules (membership m loop) (some_member m loop) policy)

let () = Claim.register "all_policies_proper" read
