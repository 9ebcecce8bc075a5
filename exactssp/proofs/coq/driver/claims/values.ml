(* The claim values, and its enclosure. *)

open Json
open Reading

let rivals = "no strategy that ends in finite expected time"

let finite_words ~given ~exact =
  match (given, exact) with
  | false, true -> "the policy ends in finite expected time and attains the values, and " ^ rivals ^ " does better"
  | true, true -> "the policy ends in finite expected time and has the values"
  | false, false -> "the policy ends with values between the bounds, and " ^ rivals ^ " does better than both"
  | true, false -> "the policy ends in finite expected time, with values between the bounds"

let doomed_words ~given ~exact =
  match (given, exact) with
  | false, true -> "the policy attains the finite values, and " ^ rivals ^ " does better or starts at an infinite one"
  | true, true -> "the policy has the finite values, and ends in finite expected time from no other state"
  | false, false -> "finite bounds hold the best values and the policy's, and " ^ rivals ^ " starts at others"
  | true, false -> "finite bounds hold the policy's values, and elsewhere its expected time is infinite"

let unbounded_words ~exact =
  if exact then "the best values, finite or not, are as stated, and the policy attains the finite ones"
  else "infinite values are as stated, and the other best values lie between the bounds"

(* A cheaper or dearer side of the claim: its costs, with 0 for those that are infinite, and the signs of those. *)
type side = { signs : int array option; finite : int -> Proved.q }

let side m items =
  let signs, finite = extended_costs m items in
  { signs; finite }

let infinities side i : Proved.comparison =
  match side.signs with Some signs when signs.(i) <> 0 -> if signs.(i) > 0 then Gt else Lt | _ -> Eq

(* Gives both sides to a check. *)
let with_sides check cheaper dearer = check (infinities cheaper) (infinities dearer) cheaper.finite dearer.finite

(* Gives a check the ranks and classes that show where values are infinite. *)
let with_evidence m section check =
  let part = field section in
  let descent = if part "descent" = Null then fun _ -> 0 else naturals m (part "descent") in
  check (naturals m (part "rank")) descent (Classes.read m (part "classes"))

let theorem m section ~exact cheaper dearer =
  let given = boolean (field section "given") and policy = naturals m (field section "policy") in
  if cheaper.signs = None && dearer.signs = None && length (field section "classes") = 0 then
    let horizon = Proved.Enclosure.Coq_by_rank (naturals m (field section "rank")) in
    Claim.proves (finite_words ~given ~exact)
      (if exact then Proved.Values.check_values m.rules horizon given policy cheaper.finite
       else Proved.Enclosure.check_enclosure m.rules horizon given policy cheaper.finite dearer.finite)
  else
    let check = with_sides (Proved.Unbounded.check_infinite_values m.rules given policy) cheaper dearer in
    Claim.proves
      (if length (field section "classes") > 0 then unbounded_words ~exact else doomed_words ~given ~exact)
      (with_evidence m section check)

let read m claim =
  let values = side m (field claim "values") in
  theorem m claim ~exact:true values values

let read_enclosure m claim =
  let cheaper, dearer = sides m (fun bound -> side m (field bound "values")) claim in
  theorem m (field claim "shared") ~exact:false cheaper dearer

let () =
  Claim.register "values" read;
  Claim.register "enclosure of values" read_enclosure
