(* The claim ending, which changes the model for the other claims. *)

open Json
open Reading
open Proved.Ending

let discount claim = fraction (field claim "discount")

let read m claim =
  let goes_with_it (name, _) = List.mem name [ "ending"; "all_policies_proper"; "margin" ] in
  require (List.for_all goes_with_it m.claims) "these claims do not go with ending";
  Claim.proves "the other claims are about a model that ends, whose totals are the discounted totals of this one"
    (check_ending m.rules (discount claim))

let () =
  Claim.register "ending" read;
  Claim.register_change "ending" (fun m claim -> { m with rules = check_others_on m.rules (discount claim) })
