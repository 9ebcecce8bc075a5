(* A reader of JSON. Arrays stay in the text until they are asked for, which keeps large files cheap. *)

exception Malformed of string

let require condition reason = if not condition then raise (Malformed reason)

type t =
  | Null
  | Boolean of bool
  | Natural of int
  | Other_number
  | Text of string
  | Items of { text : string; first : int; count : int }
  | Members of (string * t) list

type cursor = { source : string; mutable at : int }

let[@inline] symbol_at source at = if at < String.length source then String.unsafe_get source at else '\000'
let[@inline] peek cursor = symbol_at cursor.source cursor.at
let[@inline] advance cursor = cursor.at <- cursor.at + 1

let rec after_space cursor =
  match peek cursor with
  | ' ' | '\n' | '\r' | '\t' -> advance cursor; after_space cursor
  | symbol -> symbol

let[@inline] next_symbol cursor = match peek cursor with '\000' .. ' ' -> after_space cursor | symbol -> symbol

let[@inline] skips symbol cursor = next_symbol cursor = symbol && (advance cursor; true)
let[@inline] expect symbol cursor = require (skips symbol cursor) "not JSON, or cut off"
let word spelling meaning cursor = String.iter (fun letter -> expect letter cursor) spelling; meaning

let rec closing_quote source length at =
  if at >= length then raise (Malformed "a string is cut off");
  match String.unsafe_get source at with
  | '"' -> at
  | '\\' -> closing_quote source length (at + 2)
  | _ -> closing_quote source length (at + 1)

(* Each spelling of a key must give one text, or a claim could be stated twice and be checked once.
   No key or number that is read has a character beyond ASCII, so the escape of one stays as it is. *)
let unescaped written =
  let plain = Buffer.create (String.length written) in
  let rec from at =
    let put symbol width = Buffer.add_char plain symbol; from (at + width) in
    if at < String.length written then
      match (written.[at], symbol_at written (at + 1)) with
      | '\\', (('"' | '\\' | '/') as symbol) -> put symbol 2
      | '\\', (('b' | 'f' | 'n' | 'r' | 't') as letter) -> put "\b\012\n\r\t".[String.index "bfnrt" letter] 2
      | '\\', letter ->
          let digits = String.init 4 (fun k -> symbol_at written (at + 2 + k)) in
          require (letter = 'u' && String.for_all (String.contains "0123456789abcdefABCDEF") digits) "a string has a bad escape";
          let code = int_of_string ("0x" ^ digits) in
          if code < 128 then put (Char.chr code) 6 else put '\\' 1
      | symbol, _ -> put symbol 1
  in
  from 0;
  Buffer.contents plain

let rec plain_end source at = match symbol_at source at with '"' | '\\' | '\000' -> at | _ -> plain_end source (at + 1)

let quoted cursor =
  expect '"' cursor;
  let first = cursor.at in
  let plain = plain_end cursor.source first in
  let last = closing_quote cursor.source (String.length cursor.source) plain in
  let written = String.sub cursor.source first (last - first) in
  cursor.at <- last + 1;
  if last = plain then written else unescaped written

let largest_natural = 0x7fff_ffff

let rec number cursor at so_far =
  match symbol_at cursor.source at with
  | '0' .. '9' as digit when so_far <= largest_natural ->
      number cursor (at + 1) ((10 * so_far) + Char.code digit - Char.code '0')
  | '0' .. '9' | '-' | '+' | '.' | 'e' | 'E' -> number cursor (at + 1) (largest_natural + 1)
  | _ ->
      cursor.at <- at;
      if so_far <= largest_natural then Natural so_far else Other_number

(* Moves past the end of a list that is not empty, and counts its entries. They are only checked when they are read. *)
let skip_items cursor =
  let source = cursor.source in
  let length = String.length source and at = ref cursor.at and depth = ref 1 and count = ref 1 in
  while !depth > 0 do
    if !at >= length then raise (Malformed "a list is cut off");
    (match String.unsafe_get source !at with
    | ',' -> if !depth = 1 then incr count
    | '"' -> at := closing_quote source length (!at + 1)
    | '[' | '{' -> incr depth
    | ']' | '}' -> decr depth
    | _ -> ());
    incr at
  done;
  cursor.at <- !at;
  !count

let rec value cursor =
  match next_symbol cursor with
  | '"' -> Text (quoted cursor)
  | '0' .. '9' -> number cursor cursor.at 0
  | '-' -> if number cursor (cursor.at + 1) 0 = Natural 0 && cursor.source.[cursor.at - 1] = '0' then Natural 0 else Other_number
  | 'n' -> word "null" Null cursor
  | 't' -> word "true" (Boolean true) cursor
  | 'f' -> word "false" (Boolean false) cursor
  | '[' ->
      advance cursor;
      let first = cursor.at in
      Items { text = cursor.source; first; count = (if skips ']' cursor then 0 else skip_items cursor) }
  | _ ->
      expect '{' cursor;
      let members = ref [] in
      let member () =
        let key = quoted cursor in
        expect ':' cursor;
        members := (key, value cursor) :: !members
      in
      if not (skips '}' cursor) then begin
        member ();
        while skips ',' cursor do member () done;
        expect '}' cursor
      end;
      let keys = List.sort_uniq compare (List.rev_map fst !members) in
      require (List.compare_lengths keys !members = 0) "a JSON object repeats a key";
      Members (List.rev !members)

let byte_order_mark = "\xef\xbb\xbf"

let parse source =
  let cursor = { source; at = (if String.starts_with ~prefix:byte_order_mark source then 3 else 0) } in
  let content = value cursor in
  ignore (next_symbol cursor);
  require (cursor.at = String.length source) "there is text after the JSON";
  content

let members = function Members members -> members | _ -> raise (Malformed "expected an object")
let boolean = function Boolean truth -> truth | _ -> raise (Malformed "expected true or false")
let natural = function Natural n -> n | _ -> raise (Malformed "expected a natural number")
let text = function Text text -> text | _ -> raise (Malformed "expected a string")
let length = function Items { count; _ } -> count | _ -> raise (Malformed "expected a list")

let field section key =
  match List.assoc_opt key (members section) with
  | Some item -> item
  | None -> raise (Malformed ("the key " ^ key ^ " is missing"))

(* The entries of a list that must have this length, each converted by [read]. *)
let array expected read = function
  | Items { text; first; count } when count = expected ->
      let cursor = { source = text; at = first } in
      Array.init count (fun k ->
          let entry = read (value cursor) in
          expect (if k + 1 < count then ',' else ']') cursor;
          entry)
  | _ -> raise (Malformed "expected a list of another length")
