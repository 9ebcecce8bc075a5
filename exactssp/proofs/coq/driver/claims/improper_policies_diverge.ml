(* The claim improper_policies_diverge, with either verdict. *)

open Json
open Reading

let cheap_policy m claim =
  Claim.proves "some improper policy is not infinitely bad from any state"
    (Proved.CheapPolicy.check_cheap_classes m.rules
       (Classes.read m (field claim "classes"))
       (naturals m (field claim "rank")))

let divergence m claim =
  let part = field claim in
  let check =
    match part "trap" with
    | Null -> Proved.Divergence.check_divergence m.rules
    | listed ->
        let trap = states m listed in
        Proved.Divergence.check_costly_trap m.rules (membership m trap) (some_member m trap)
  in
  Claim.proves "every improper policy is infinitely bad from some state"
    (check (naturals m (part "level")) (costs m (part "potential")) (naturals m (part "rank")))

let read m claim = if boolean (field claim "verdict") then divergence m claim else cheap_policy m claim
let () = Claim.register "improper_policies_diverge" read
