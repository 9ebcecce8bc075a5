(* The table of claims. Each file in claims/ enters its reader here. *)

open Json

(* The rules of a check that Coq has proved sound, each with whether it is met; and in words what follows if all are. *)
type theorem = { words : string; rules : (string * bool) list }

let proves words rules = [ { words; rules } ]

type reader = Reading.model -> Json.t -> theorem list

let readers : (string, reader) Hashtbl.t = Hashtbl.create 16
let changes : (string, Reading.model -> Json.t -> Reading.model) Hashtbl.t = Hashtbl.create 1

(* An enclosure is entered as "enclosure of " and the claim that it encloses. *)
let register name reader = Hashtbl.replace readers name reader

(* If a certificate has this claim, its other claims are about the changed model. *)
let register_change name change = Hashtbl.replace changes name change

let reader_of name claim =
  let name = if name = "enclosure" then "enclosure of " ^ text (field claim "of") else name in
  match Hashtbl.find_opt readers name with
  | Some reader -> reader
  | None -> raise (Reading.Not_covered ("the claim " ^ name))

(* The theorems of all claims about a model. *)
let theorems (m : Reading.model) =
  require (m.claims <> []) "there is no claim";
  let apply m (name, claim) = match Hashtbl.find_opt changes name with Some change -> change m claim | None -> m in
  let changed = List.fold_left apply m m.claims in
  List.concat_map
    (fun (name, claim) -> reader_of name claim (if Hashtbl.mem changes name then m else changed) claim)
    m.claims

let model_of certificate =
  let part = field certificate in
  require (text (part "format") = "exactssp-certificate") "not an exactssp certificate";
  require (List.mem (natural (part "version")) [ 1; 2 ]) "the version is not known here";
  Reading.model certificate
