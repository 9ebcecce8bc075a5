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

let check_unbounded m section given policy doomed unbounded rank cheaper dearer =
  let descent = naturals m (field section "descent") in
  let is_nearer i (o : Proved.Meaning.outcome) = unbounded o.next && descent o.next < descent i in
  let descends i a = Proved.Doomed.is_safe doomed a && List.exists (is_nearer i) a in
  let heading i = if unbounded i then first_action m descends i else policy i in
  let check = Proved.Unbounded.check_unbounded m.rules given policy doomed unbounded rank cheaper dearer in
  Classes.with_classes m (field section "classes") heading descent check

let theorem m section ~exact signs cheaper dearer =
  let given = boolean (field section "given") in
  let policy = naturals m (field section "policy") and rank = naturals m (field section "rank") in
  match signs with
  | None ->
      let horizon = Proved.Enclosure.Coq_by_rank rank in
      Claim.proves (finite_words ~given ~exact)
        (if exact then Proved.Values.check_values m.rules horizon given policy cheaper
         else Proved.Enclosure.check_enclosure m.rules horizon given policy cheaper dearer)
  | Some signs ->
      let doomed i = signs.(i) > 0 and unbounded i = signs.(i) < 0 in
      if Array.mem (-1) signs then
        Claim.proves (unbounded_words ~exact) (check_unbounded m section given policy doomed unbounded rank cheaper dearer)
      else
        Claim.proves (doomed_words ~given ~exact)
          (Proved.Doomed.check_doomed m.rules given policy doomed rank cheaper dearer)

let read m claim =
  let signs, numbers = extended_costs m (field claim "values") in
  theorem m claim ~exact:true signs numbers numbers

let read_enclosure m claim =
  let (signs, cheaper), (other_signs, dearer) = sides m (fun side -> extended_costs m (field side "values")) claim in
  if signs <> other_signs then raise (Not_covered "bounds that are infinite at different states");
  theorem m (field claim "shared") ~exact:false signs cheaper dearer

let () =
  Claim.register "values" read;
  Claim.register "enclosure of values" read_enclosure
