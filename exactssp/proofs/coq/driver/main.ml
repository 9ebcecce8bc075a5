(* Reads a certificate from standard input, and prints the verdict, a colon, and its details: a line for each theorem. *)

open Json

let read_input () =
  let content = Buffer.create 65536 in
  (try while true do Buffer.add_channel content stdin 65536 done with End_of_file -> ());
  Buffer.contents content

let verdict () =
  let theorems = Claim.theorems (Claim.model_of (parse (read_input ()))) in
  let broken { Claim.rules; _ } = List.find_opt (fun (_, is_met) -> not is_met) rules in
  match List.find_map broken theorems with
  | None -> (0, "accepted: " ^ String.concat "\n" (List.map (fun { Claim.words; _ } -> words) theorems))
  | Some (rule, _) -> (1, "rejected: " ^ rule)

let () =
  (* Nearly all that outlives a moment is needed to the end, so collecting it often would be wasted. *)
  Gc.set { (Gc.get ()) with space_overhead = 400 };
  let status, line =
    try verdict () with
    | Malformed reason -> (2, "malformed: " ^ reason)
    | Out_of_memory | Stack_overflow -> (3, "exhausted: out of memory")
    | Failure reason | Invalid_argument reason -> (4, "failed: " ^ reason)
    | Reading.Not_covered what -> (5, "not covered: " ^ what)
  in
  print_endline line;
  exit status
