(** Finite sums, and programs that compute them without deep recursion. *)

From ExactSSP Require Import Rules Tables.

Fixpoint sum_to (x : nat -> Q) (n : nat) : Q := match n with O => 0 | S k => sum_to x k + x k end.

Lemma sum_to_le x y n : (forall k, (k < n)%nat -> x k <= y k) -> sum_to x n <= sum_to y n.
Proof. induction n as [|n IH]; intros H; simpl; [easy|]. apply Qplus_le_compat; auto. Qed.

Lemma sum_to_eq x y n : (forall k, (k < n)%nat -> x k == y k) -> sum_to x n == sum_to y n.
Proof. induction n as [|n IH]; intros H; simpl; [easy|]. rewrite IH, H; auto. easy. Qed.

Lemma sum_to_linear a x b y n : sum_to (fun k => a * x k + b * y k) n == a * sum_to x n + b * sum_to y n.
Proof. induction n as [|n IH]; simpl; [|rewrite IH]; ring. Qed.

Lemma sum_to_from_first x n : sum_to x (S n) == x O + sum_to (fun k => x (S k)) n.
Proof. induction n as [|n IH]; simpl in *; [|rewrite IH]; ring. Qed.

Lemma sum_to_nonnegative x n : (forall k, (k < n)%nat -> 0 <= x k) -> 0 <= sum_to x n.
Proof. induction n as [|n IH]; intros H; simpl; [easy|]. apply (Qplus_le_compat 0 _ 0); auto. Qed.

Lemma sum_to_one_term x n j : (forall k, (k < n)%nat -> 0 <= x k) -> (j < n)%nat -> x j <= sum_to x n.
Proof.
  intros H Hj. induction Hj as [|n Hj IH]; simpl.
  - assert (0 <= sum_to x j) by auto using sum_to_nonnegative. lra.
  - assert (x j <= sum_to x n) by auto. assert (0 <= x n) by auto. lra.
Qed.

Lemma sum_to_expect a (x : outcome -> nat -> Q) n :
  sum_to (fun k => expect a (fun o => x o k)) n == expect a (fun o => sum_to (x o) n).
Proof.
  induction a as [|o a IH]; simpl; [induction n as [|n IH]; simpl; [|rewrite IH]; ring|].
  rewrite <- IH. clear IH. induction n as [|n IH]; simpl; [|rewrite IH]; ring.
Qed.

Fixpoint add_below (n : nat) (x : nat -> Q) (sum : Q) : Q :=
  match n with O => sum | S k => add_below k x (add sum (x k)) end.

Lemma add_below_is_sum n x : forall sum, add_below n x sum == sum + sum_to x n.
Proof. induction n as [|n IH]; intros sum; simpl; [|rewrite IH, add_is_sum]; ring. Qed.

Lemma every_below_holds n test k : every_below n test = true -> (k < n)%nat -> test k = true.
Proof. exact (every_state_holds {| size := n; listed := fun _ => [] |} test k). Qed.

(** * Weights that cancel *)

(** All keys are below n, and the weights of each key add up to 0. *)
Definition cancel_out (n : nat) (l : lottery) : bool :=
  let with_key := gather n snd l in
  forallb (fun c => snd c <? n)%nat l && every_below n (fun k => Qeq_bool (weighted (with_key k) (fun _ => 1)) 0).

Lemma weigh_app f l r : weigh (l ++ r) f == weigh l f + weigh r f.
Proof. induction l as [|c l IH]; simpl; [|rewrite IH]; ring. Qed.

Lemma weigh_each_below f weights n : weigh (flat_map weights (seq 0 n)) f == sum_to (fun k => weigh (weights k) f) n.
Proof. induction n as [|n IH]; [easy|]. rewrite seq_S, flat_map_app, weigh_app, IH. simpl. now rewrite app_nil_r. Qed.

Lemma cancel_out_holds n l f : cancel_out n l = true -> weigh l f == 0.
Proof.
  intros [Hkeys Hsums]%andb_true_iff.
  assert (Hall : weigh l f == weigh (filter (fun c => snd c <? n)%nat l) f).
  { clear Hsums. induction l as [|c l IH]; [easy|]. apply andb_true_iff in Hkeys as [Hc Hl]. simpl. rewrite Hc. simpl.
    now rewrite IH. }
  rewrite Hall. assert (Hzero : forall k, (k < n)%nat -> weigh (filter (fun c => snd c =? k)%nat l) (fun _ => 1) == 0).
  { intros k Hk%(every_below_holds _ _ _ Hsums)%Qeq_bool_iff.
    now rewrite gather_eq, (weighted_is_weigh _ _ (fun _ => 1)) in Hk. }
  clear - Hzero. induction n as [|n IH]; [clear; now induction l|].
  transitivity (weigh (filter (fun c => snd c <? n)%nat l) f +
                f n * weigh (filter (fun c => snd c =? n)%nat l) (fun _ => 1));
    [clear | rewrite IH, Hzero; auto; ring].
  induction l as [|[w k] l IH]; cbn [filter snd]; [simpl; ring|].
  destruct (Nat.ltb_spec k (S n)), (Nat.ltb_spec k n), (Nat.eqb_spec k n); try lia; subst;
    unfold weigh in *; cbn [fold_right fst snd]; rewrite IH; ring.
Qed.
