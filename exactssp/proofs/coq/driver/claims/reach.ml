(* The claim reach. *)

open Json
open Reading

let read m claim =
  let part = field claim in
  if part "counter" <> Null then raise (Not_covered "the claim reach with a counter");
  let set key = membership m (states m (part key)) in
  let lower = per_state m fraction (part "lower") in
  let upper = if part "upper" = Null then lower else per_state m fraction (part "upper") in
  let policy = naturals m (part "policy") and rank = naturals m (part "rank") in
  Claim.proves "the best probabilities over all strategies, and the policy's, lie between the bounds"
    (Proved.Reach.check_reach m.rules (boolean (part "greatest")) (set "target") (set "avoid") policy rank lower upper)

let () = Claim.register "reach" read
