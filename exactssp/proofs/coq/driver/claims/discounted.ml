(* The claim discounted, and its enclosure. *)

open Json
open Reading

let evidence m section =
  let part = field section in
  (Proved.Enclosure.Coq_by_discount (fraction (part "discount")), boolean (part "given"), naturals m (part "policy"))

let read m claim =
  let discount, given, policy = evidence m claim in
  Claim.proves
    (if given then "the policy has the discounted values"
     else "the policy attains the discounted values, and no strategy does better")
    (Proved.Values.check_values m.rules discount given policy (costs m (field claim "values")))

let read_enclosure m claim =
  let discount, given, policy = evidence m (field claim "shared") in
  let cheaper, dearer = sides m (fun side -> costs m (field side "values")) claim in
  Claim.proves
    (if given then "the policy's discounted values lie between the bounds"
     else "the best discounted values, and the policy's, lie between the bounds")
    (Proved.Enclosure.check_enclosure m.rules discount given policy cheaper dearer)

let () =
  Claim.register "discounted" read;
  Claim.register "enclosure of discounted" read_enclosure
