(** Tables and sums, for rules that must run in near-linear time. Extract.v turns the tables into arrays. *)

From ExactSSP Require Import Rules.

(** The function f, with its first n values worked out once. *)
Definition tabulate {A} (n : nat) (f : nat -> A) : nat -> A :=
  let table := map f (seq 0 n) in fun i => match nth_error table i with Some x => x | None => f i end.

Lemma tabulate_eq {A} n (f : nat -> A) i : tabulate n f i = f i.
Proof.
  unfold tabulate. rewrite nth_error_map. destruct (nth_error (seq 0 n) i) as [j|] eqn:E; [|easy].
  assert (Hi : (i < length (seq 0 n))%nat) by (apply nth_error_Some; now rewrite E). rewrite seq_length in Hi.
  apply (nth_error_nth _ _ O) in E. rewrite seq_nth in E by easy. now subst.
Qed.

(** The entries that have each key. Once extracted it takes one pass, and then constant time for a key below n. *)
Definition gather {A} (n : nat) (key : A -> nat) (l : list A) : nat -> list A :=
  tabulate n (fun i => filter (fun x => key x =? i)%nat l).

Lemma gather_eq {A} n (key : A -> nat) l i : gather n key l i = filter (fun x => key x =? i)%nat l.
Proof. unfold gather. now rewrite tabulate_eq. Qed.

(** [weigh], with denominators that do not grow needlessly. *)
Definition weighted (l : lottery) (f : nat -> Q) : Q := fold_left (fun sum c => add sum (fst c * f (snd c))) l 0.

Lemma weighted_is_weigh l f g : (forall i, f i == g i) -> weighted l f == weigh l g.
Proof.
  intros H. rewrite <- (Qplus_0_l (weigh l g)). unfold weighted. generalize 0.
  induction l as [|c l IH]; intros sum; simpl; [|rewrite IH, add_is_sum, H]; ring.
Qed.
