(* The classes of a certificate, as the tables that CheapPolicy.v speaks of. *)

open Json
open Reading
open Proved.CheapPolicy

(* Gives a check the classes, with a policy that takes their actions and those of [elsewhere] at other states. *)
let with_classes m classes elsewhere rank check =
  let table entry = Array.make m.size entry in
  let policy = Array.init m.size elsewhere and recurrent = table false in
  let head = table 0 and place = table 0 and proof = table Coq_by_potential in
  let potential = table (fraction (Text "0")) in
  let read_class section =
    let part = field section in
    let listed = states m (part "states") in
    require (listed <> [||]) "a class is empty";
    let column key read = array (Array.length listed) read (part key) in
    let fill target = Array.iter2 (Array.set target) listed in
    if Array.exists (Array.get recurrent) listed then raise (Not_covered "classes that overlap");
    fill policy (column "actions" natural);
    Array.iteri (fun k i -> recurrent.(i) <- true; head.(i) <- listed.(0); place.(i) <- k) listed;
    if List.mem_assoc "potential" (members section) then fill potential (column "potential" (as_cost m.maximize))
    else begin
      let gain = as_cost m.maximize (part "gain") in
      proof.(listed.(0)) <-
        (if part "distribution" = Null then Coq_by_uniform gain
         else Coq_by_shares (Array.to_list (Array.combine (column "distribution" fraction) listed), gain))
    end;
    listed.(0)
  in
  let member = some_member m (array (length classes) read_class classes) and at table = Array.get table in
  check (at policy) (at recurrent) member (at head) (at place) rank (at proof) (at potential)
