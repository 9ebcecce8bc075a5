(* The claim margin. *)

open Json
open Reading
open Proved.Margin

let limiting_loop m section =
  let loop_states, loop_member, loop_actions = Evidence.loop m section in
  { loop_states; loop_member; loop_actions; loop_potential = costs m (field section "potential") }

let read m claim =
  let part = field claim in
  let bound key = Evidence.unless "inf" (part key) in
  (* Without an inner pair there need be no potential. *)
  let heights = lazy (costs m (part "potential")) in
  let potential i = Lazy.force heights i in
  let limit = if part "limit" = Null then None else Some (limiting_loop m (part "limit")) in
  Claim.proves "delta0 is as stated, every delta below the lower bound is admissible, and none from the upper bound on"
    (check_margin m.rules (bound "delta0") (bound "lower") (bound "upper") (naturals m (part "level")) potential limit
       (Evidence.assumption m))

let () = Claim.register "margin" read
