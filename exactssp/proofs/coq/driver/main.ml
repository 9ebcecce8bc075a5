(* Reads a certificate from standard input, and prints the verdict, a colon, and its details: a line for each theorem. *)

open Json

(* A file is read in one piece. A pipe has no length, and comes in many. *)
let read_input () =
  let pieces = ref [] in
  let rec read_piece length =
    let piece = Bytes.create length and filled = ref 0 and got = ref 1 in
    while !got > 0 && !filled < length do
      got := input stdin piece !filled (length - !filled);
      filled := !filled + !got
    done;
    if !filled > 0 then pieces := (if !filled = length then piece else Bytes.sub piece 0 !filled) :: !pieces;
    if !filled = length then read_piece 0x100000
  in
  set_binary_mode_in stdin true;
  read_piece (try in_channel_length stdin with Sys_error _ -> 0);
  Bytes.unsafe_to_string (match !pieces with [ whole ] -> whole | many -> Bytes.concat Bytes.empty (List.rev many))

let verdict () =
  require (Array.length Sys.argv = 1) "it takes no argument; run it as: checker < certificate.json";
  let theorems = Claim.theorems (Claim.model_of (parse (read_input ()))) in
  let broken { Claim.rules; _ } = List.find_opt (fun (_, is_met) -> not is_met) rules in
  match List.find_map broken theorems with
  | None -> (0, "accepted: " ^ String.concat "\n" (List.map (fun { Claim.words; _ } -> words) theorems))
  | Some (rule, _) -> (1, "rejected: " ^ rule)

let () =
  (* Nearly all that outlives a moment is needed to the end, so collecting it often would be wasted. *)
  Gc.set { (Gc.get ()) with space_overhead = 1000 };
  let status, line =
    try verdict () with
    | Malformed reason | Sys_error reason -> (2, "malformed: " ^ reason)
    | Out_of_memory | Stack_overflow -> (3, "exhausted: out of memory")
    | Reading.Not_covered what -> (5, "not covered: " ^ String.escaped what)
    | fault -> (4, "failed: " ^ Printexc.to_string fault)
  in
  print_endline line;
  exit status
