(* The claim proper_policy_exists, with either verdict. *)

open Json
open Reading
open Proved.ProperExists

let read m claim =
  let part = field claim in
  if boolean (part "verdict") then
    Claim.proves "a proper policy exists" (check_proper m.rules (naturals m (part "policy")) (naturals m (part "rank")))
  else
    let trap = states m (part "trap") in
    Claim.proves "no policy is proper" (check_trap m.rules (membership m trap) (some_member m trap))

let () = Claim.register "proper_policy_exists" read
