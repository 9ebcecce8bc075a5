(** How the checks become OCaml. These directives are trusted. The build extracts each definition named check_*. *)

From Coq Require Import ZArith ExtrOcamlBasic ExtrOcamlNativeString ExtrOcamlZBigInt.
From ExactSSP Require Import Rules Tables.

(** The parts of fractions become Zarith's integers, as Coq's standard library arranges. Some of its choices are inlined. *)
Extract Inlined Constant Z.add => "Big_int_Z.add_big_int".
Extract Inlined Constant Z.mul => "Big_int_Z.mult_big_int".
Extract Inlined Constant Pos.mul => "Big_int_Z.mult_big_int".
Extract Inlined Constant Z.eqb => "Big_int_Z.eq_big_int".
Extract Inlined Constant Z.leb => "Big_int_Z.le_big_int".
Extract Inlined Constant Zeq_bool => "Big_int_Z.eq_big_int".
Extract Inlined Constant Z.gcd => "Big_int_Z.gcd_big_int".

(** States, actions and ranks become machine integers. A result that does not fit raises Failure, which is no verdict. *)
Extract Inductive nat => "int" ["0" "Stdlib.succ"] "(fun zero next n -> if n = 0 then zero () else next (n - 1))".
Extract Inlined Constant Nat.ltb => "(fun (i : int) j -> i < j)".
Extract Inlined Constant Nat.leb => "(fun (i : int) j -> i <= j)".
Extract Inlined Constant Nat.eqb => "(fun (i : int) j -> i = j)".
Extract Inlined Constant Nat.min => "(fun (i : int) j -> if i < j then i else j)".
Extract Inlined Constant Nat.max => "(fun (i : int) j -> if i < j then j else i)".
Extract Inlined Constant Nat.div => "(fun i j -> if j = 0 then 0 else i / j)".
Extract Inlined Constant Nat.modulo => "(fun i j -> if j = 0 then i else i mod j)".
Extract Inlined Constant Init.Nat.sub => "(fun i j -> if i < j then 0 else i - j)".
Extract Inlined Constant Init.Nat.add => "(fun i j -> if i + j < 0 then failwith ""overflow"" else i + j)".
Extract Inlined Constant Init.Nat.mul => "Big_int_Z.(fun i j -> int_of_big_int (mult_int_big_int i (big_int_of_int j)))".
Extract Inlined Constant Z.of_nat => "Big_int_Z.big_int_of_int".
Extract Inlined Constant Z.to_nat => "Big_int_Z.(fun z -> int_of_big_int (max_big_int zero_big_int z))".

(** These walk a list without using the stack. *)
Extract Constant length => "List.length".
Extract Constant app => "fun l later -> List.rev_append (List.rev l) later".
Extract Constant rev => "List.rev".
Extract Constant map => "fun f l -> List.rev (List.rev_map f l)".
Extract Constant filter => "List.filter".
Extract Constant flat_map => "List.concat_map".
Extract Constant fold_right => "fun f last l -> List.fold_left (fun later x -> f x later) last (List.rev l)".
Extract Constant seq => "fun first n -> List.init n (fun k -> first + k)".

(** A model is never changed, so the very same one gets the same answer. *)
Extract Constant remembered => "fun test -> let last = ref None in fun m ->
  match !last with
  | Some (known, answer) when known == m -> answer
  | _ -> let answer = test m in last := Some (m, answer); answer".

(** Tables become arrays and hash tables. *)
Extract Constant tabulate => "fun n f -> let table = Array.init n f in fun i -> if i < n then table.(i) else f i".
Extract Constant stored => "fun n otherwise f -> let table = Array.init n f in fun i -> if i < n then table.(i) else otherwise".
Extract Constant lookup => "fun key l ->
  let table = Hashtbl.create (List.length l) in
  List.iter (fun x -> Hashtbl.replace table (key x) x) (List.rev l);
  Hashtbl.find_opt table".
Extract Constant gather => "fun n key l ->
  let table = Array.make n [] in
  List.iter (fun x -> let i = key x in if i < n then table.(i) <- x :: table.(i)) (List.rev l);
  fun i -> if i < n then table.(i) else List.filter (fun x -> key x = i) l".
