(* The claim reward. *)

open Json
open Reading

let read m claim =
  let shared = field claim "shared" and cheaper, dearer = sides m (Values.side m) claim in
  let stated check =
    Values.with_sides (check m.rules (set m (field claim "target")) (naturals m (field shared "policy"))) cheaper dearer
  in
  if m.maximize then
    Claim.proves "the greatest totals lie between the bounds, and the policy may miss the target where those are infinite"
      (stated Proved.Reward.check_greatest_reward (naturals m (field shared "rank")))
  else
    Claim.proves "the least totals of strategies that reach the target in finite expected time lie between the bounds"
      (Values.with_evidence m shared (stated Proved.Reward.check_least_reward))

let () = Claim.register "reward" read
