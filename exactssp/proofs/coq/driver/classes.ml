(* The classes of a certificate, as Classes.v speaks of them. *)

open Json
open Reading

let read_one m section : Proved.Classes.coq_class =
  let part = field section in
  let listed = states m (part "states") in
  let column key read = Array.get (array (Array.length listed) read (part key)) in
  let number, (evidence : Proved.Classes.gain_evidence) =
    if List.mem_assoc "potential" (members section) then (column "potential" (as_cost m.maximize), Coq_with_potential)
    else
      let gain = as_cost m.maximize (part "gain") in
      if part "distribution" = Null then ((fun _ -> gain), Coq_with_uniform gain)
      else (column "distribution" fraction, Coq_with_shares gain)
  in
  let choice = column "actions" natural in
  let member k state_of = { Proved.Classes.state_of; place_of = k; choice_of = choice k; number_of = number k } in
  { members = Array.to_list (Array.mapi member listed); evidence }

let read m items = Array.to_list (array (length items) (read_one m) items)
