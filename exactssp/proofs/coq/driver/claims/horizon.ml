(* The claim horizon. *)

open Json
open Reading

let read m claim =
  let part = field claim in
  let steps = natural (part "steps") and greatest = boolean (part "greatest") in
  let rounding = optional (fun scale -> Z.shift_left Z.one (natural scale)) (part "scale") in
  if part "target" = Null then begin
    require (length (part "avoid") = 0) "there are states to avoid, but no target";
    (* The greatest reward is the least cost. *)
    let cheaper, dearer = sides m (costs m) claim in
    Claim.proves "the best totals of that many steps, over all strategies, lie between the bounds"
      (Proved.Horizon.check_total_of m.rules steps (greatest <> m.maximize) rounding cheaper dearer)
  end
  else
    let lower, upper = bounds (per_state m fraction) claim in
    let target = set m (part "target") and avoid = set m (part "avoid") in
    Claim.proves "the best probabilities within that many steps, over all strategies, lie between the bounds"
      (Proved.Horizon.check_reach_within m.rules steps greatest target avoid rounding lower upper)

let () = Claim.register "horizon" read
