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

(** These weights all have one key, and add up to 0. *)
Definition settles (l : lottery) : bool :=
  forallb (fun c => snd c =? snd (hd (0%Q, O) l))%nat l && Qeq_bool (weighted l (fun _ => 1)) 0.

Lemma settles_holds f l : settles l = true -> weigh l f == 0.
Proof.
  unfold settles. generalize (snd (hd (0, O) l)). intros i [Hsame Hsum%Qeq_bool_iff]%andb_true_iff.
  rewrite (weighted_is_weigh _ _ (fun _ => 1)) in Hsum by easy.
  enough (weigh l f == f i * weigh l (fun _ => 1)) as -> by (rewrite Hsum; ring). clear Hsum.
  induction l as [|c l IH]; simpl in *; [ring|]. apply andb_true_iff in Hsame as [->%Nat.eqb_eq ->%IH]. ring.
Qed.

(** The weights of each key add up to 0. Each key has its own place below n. *)
Definition cancels (n : nat) (place : nat -> nat) (l : lottery) : bool :=
  let at_place := gather n (fun c => place (snd c)) l in
  forallb (fun c => place (snd c) <? n)%nat l && every_below n (fun k => settles (at_place k)).

Lemma cancels_holds n place l f : cancels n place l = true -> weigh l f == 0.
Proof.
  unfold cancels. pose proof (gather_eq n (fun c => place (snd c)) l) as Hgather. set (at_place := gather _ _ _) in *.
  clearbody at_place. intros [Hrange H]%andb_true_iff.
  assert (Hbelow : weigh (filter (fun c => place (snd c) <? n)%nat l) f == 0).
  { clear Hrange. induction n as [|n IH]; [clear; now induction l|]. cbn [every_below] in H. destruct (settles _) eqn:Hlast; [|easy].
    apply (settles_holds f) in Hlast. rewrite Hgather in Hlast. specialize (IH H).
    rewrite <- (Qplus_0_r 0). rewrite <- IH at 1. rewrite <- Hlast. clear. induction l as [|c l IH]; cbn [filter]; [easy|].
    destruct (Nat.ltb_spec (place (snd c)) (S n)), (Nat.ltb_spec (place (snd c)) n), (Nat.eqb_spec (place (snd c)) n);
      try lia; unfold weigh in *; cbn [fold_right]; lra. }
  replace l with (filter (fun c => place (snd c) <? n)%nat l); [easy|]. clear - Hrange.
  induction l as [|c l IH]; [easy|]. cbn [filter]. now apply andb_true_iff in Hrange as [-> ->%IH].
Qed.

Lemma weigh_app f l r : weigh (l ++ r) f == weigh l f + weigh r f.
Proof. induction l as [|c l IH]; simpl; [|rewrite IH]; ring. Qed.

Lemma weigh_each_below f weights n : weigh (flat_map weights (seq 0 n)) f == sum_to (fun k => weigh (weights k) f) n.
Proof. induction n as [|n IH]; [easy|]. rewrite seq_S, flat_map_app, weigh_app, IH. simpl. now rewrite app_nil_r. Qed.
