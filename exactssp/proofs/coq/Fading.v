(** Why Pᵏ f tends to 0, where P is the matrix of a policy.

    Without axioms, a falling sequence need not converge. So the proofs go through a notion that comes with a bound:
    a sequence *fades* if its squares have bounded sums. *)

From ExactSSP Require Import Rules Chains Sums.

Definition square (x : Q) : Q := x * x.

Lemma square_nonnegative x : 0 <= square x.
Proof. unfold square. nra. Qed.

Definition has_ceiling (x : nat -> Q) : Prop := exists b, forall k, x k <= b.
Definition fades (x : nat -> Q) : Prop := has_ceiling (sum_to (fun k => square (x k))).

Lemma fades_zero : fades (fun _ => 0).
Proof. exists 0. induction k; simpl; [easy|]. unfold square in *. lra. Qed.

Lemma fades_linear a x b y z : fades x -> fades y -> (forall k, z k == a * x k + b * y k) -> fades z.
Proof.
  intros [c Hc] [d Hd] H. exists (c * (2 * square a) + d * (2 * square b)). intros n.
  apply Qle_trans with (sum_to (fun k => 2 * square a * square (x k) + 2 * square b * square (y k)) n).
  - apply sum_to_le. intros k _. pose proof (square_nonnegative (a * x k - b * y k)). unfold square in *. rewrite H. lra.
  - rewrite sum_to_linear, !(Qmult_comm (2 * _)). pose proof (square_nonnegative a). pose proof (square_nonnegative b).
    apply Qplus_le_compat; apply Qmult_le_compat_r; auto; lra.
Qed.

Lemma fades_same x y : fades x -> (forall k, y k == x k) -> fades y.
Proof. intros Hx H. apply (fades_linear 1 x 0 x); auto. intros k. rewrite H. ring. Qed.

Lemma fades_later x : fades x <-> fades (fun k => x (S k)).
Proof.
  split; intros [b H]; [exists (b - square (x O)) | exists (b + square (x O))]; intros n.
  - specialize (H (S n)). rewrite sum_to_from_first in H. lra.
  - specialize (H n). pose proof (sum_to_from_first (fun k => square (x k)) n) as E. simpl in E.
    pose proof (square_nonnegative (x n)). lra.
Qed.

Lemma one_bound_for_all (P : nat -> Q -> Prop) l : (forall i b c, b <= c -> P i b -> P i c) ->
  (forall i, In i l -> exists b, P i b) -> exists b, 0 <= b /\ forall i, In i l -> P i b.
Proof.
  intros Hraise. induction l as [|j l IH]; intros H; [now exists 0|].
  destruct IH as (b & Hb & IH); [auto using in_cons|]. destruct (H j (or_introl eq_refl)) as [c Hc].
  destruct (Qlt_le_dec b c) as [Hle%Qlt_le_weak | Hle]; [exists c | exists b]; (split; [lra|]); intros i [<- | Hi]; eauto.
Qed.

Lemma bounded_sums_have_small_term x e : 0 < e -> has_ceiling (sum_to x) -> exists k, x k <= e.
Proof.
  intros He [b Hb]. assert (H : forall n, (exists k, x k <= e) \/ e * count n <= sum_to x n).
  { induction n as [|n [|IH]]; [right; change (count 0) with 0; simpl; lra | auto |].
    destruct (Qlt_le_dec e (x n)); [right; rewrite count_S; simpl; lra | eauto]. }
  destruct (multiples_grow e He (b + 1)) as [n Hn]. specialize (Hn n (le_n n)). specialize (Hb n).
  destruct (H n); [easy | lra].
Qed.

Section Powers.
  Variables (m : model) (mu : policy).
  Hypotheses (Hm : is_model m) (Hmu : is_policy m mu).
  Notation row := (taken m mu).

  (** Pᵏ f at the state i: the mean of f after k steps, which counts 0 for a run that has ended earlier. *)
  Fixpoint ahead (f : nat -> Q) (i k : nat) : Q :=
    match k with O => f i | S k => expect (row i) (fun o => ahead f (next o) k) end.

  Lemma goal_has_no_row i : is_goal m i = true -> row i = [].
  Proof using. unfold taken, is_goal. now destruct (actions m i), (mu i). Qed.

  Lemma outcome_is_no_goal i o : In o (row i) -> is_goal m i = false.
  Proof using. destruct (is_goal m i) eqn:G; [now rewrite goal_has_no_row | easy]. Qed.

  Lemma row_keeps i f g h s t r : (forall o, In o (row i) -> s * f o + t * g o <= r * h o) ->
    s * expect (row i) f + t * expect (row i) g <= r * expect (row i) h.
  Proof using Hm Hmu.
    intros H. destruct (is_goal m i) eqn:G; [rewrite goal_has_no_row by easy; simpl; lra|].
    rewrite <- (Qplus_0_r (_ + _)). apply expect_keeps; [now apply row_is_law | intros o Ho%H; lra].
  Qed.

  Lemma row_at_most i f b : 0 <= b -> (forall o, In o (row i) -> f o <= b) -> expect (row i) f <= b.
  Proof using Hm Hmu.
    intros Hb H. destruct (is_goal m i) eqn:G; [now rewrite goal_has_no_row|].
    enough (1 * expect (row i) f + 0 * expect (row i) f + - b <= 0 * expect (row i) f) by lra.
    apply expect_keeps; [now apply row_is_law | intros o Ho%H; lra].
  Qed.

  Definition row_variance (i : nat) (f : outcome -> Q) : Q := expect (row i) (fun o => square (expect (row i) f - f o)).

  Lemma row_variance_is i f : row_variance i f == expect (row i) (fun o => square (f o)) - square (expect (row i) f).
  Proof using Hm Hmu.
    unfold row_variance. destruct (is_goal m i) eqn:G; [now rewrite goal_has_no_row|].
    assert (H : forall x a, expect a (fun o => square (x - f o)) ==
                  x * x * expect a (fun _ => 1) - 2 * x * expect a f + expect a (fun o => square (f o)))
      by (unfold square; induction a as [|o a IH]; simpl; [|rewrite IH]; ring).
    rewrite H, (proj2 (row_is_law m mu Hm Hmu i G)). unfold square. ring.
  Qed.

  Lemma row_variance_nonnegative i f : 0 <= row_variance i f.
  Proof using Hm Hmu.
    enough (0 * expect (row i) f + 0 * expect (row i) f <= 1 * row_variance i f) by lra.
    apply row_keeps. intros o _. pose proof (square_nonnegative (expect (row i) f - f o)). lra.
  Qed.

  Lemma square_of_mean i f : square (expect (row i) f) <= expect (row i) (fun o => square (f o)).
  Proof using Hm Hmu. pose proof (row_variance_nonnegative i f) as H. rewrite row_variance_is in H. lra. Qed.

  (** Sums that grow by a fixed amount per step stay bounded, if a rank leads to states where they do. *)
  Lemma ranks_keep_ceiling C rank (u : nat -> nat -> Q) (g : nat -> Q) :
    (forall i, In i C -> has_ceiling (u i) \/
       lowers rank i (row i) = true /\ (forall o, In o (row i) -> In (next o) C) /\
       forall k, u i (S k) <= g i + expect (row i) (fun o => u (next o) k)) ->
    forall i, In i C -> has_ceiling (u i).
  Proof using Hm Hmu.
    set (moves := fun i => lowers rank i (row i) = true /\ (forall o, In o (row i) -> In (next o) C) /\
                           forall k, u i (S k) <= g i + expect (row i) (fun o => u (next o) k)). intros HC.
    destruct (one_bound_for_all (fun i b => (forall k, u i k <= b) \/ u i O <= b /\ moves i) C) as (b & _ & Hb).
    { intros i b c Hle [H | [H ?]]; [left | right]; eauto using Qle_trans. }
    { intros i [[b H] | H]%HC; [eauto | exists (u i O); right; split; [apply Qle_refl | exact H]]. }
    destruct (drift m Hm rank) as (f & c & Hc & Hf & Hdrift), (bounded_above g C) as (e & He0 & He).
    pose proof (Qmult_div_r e c ltac:(lra)) as Hw. set (w := e / c) in *.
    assert (Hw0 : 0 <= w) by (clear - Hw Hc He0; nra).
    assert (Hwf : forall i, 0 <= w * f i <= w) by (intros i; specialize (Hf i); clear - Hf Hw0; nra). clearbody w.
    enough (H : forall k i, In i C -> u i k + w * f i <= b + w)
      by (intros i Hi; exists (b + w); intros k; specialize (H k i Hi); specialize (Hwf i); lra).
    induction k as [|k IH]; intros i Hi; specialize (Hwf i); destruct (Hb i Hi) as [H | (H & Hlowers & Hnext & Hstep)];
      [specialize (H O); lra | lra | specialize (H (S k)); lra |].
    assert (G : is_goal m i = false) by (apply lowers_iff in Hlowers as (o & Ho & _); now apply outcome_is_no_goal in Ho).
    assert (1 * expect (row i) (fun o => u (next o) k) + w * expect (row i) (fun o => f (next o)) + - (b + w)
            <= 0 * expect (row i) cost) by (apply expect_keeps; [now apply row_is_law | intros o Ho%Hnext%IH; lra]).
    apply (Hdrift i _ (row_is_action m mu Hmu i G)), (Qmult_le_compat_r _ _ w) in Hlowers; [|easy].
    specialize (Hstep k). specialize (He i Hi). lra.
  Qed.

  Variables (f : nat -> Q) (C : list nat).
  Hypothesis Hclosed : closed m mu C.
  Notation squares i := (sum_to (fun k => square (ahead f i k))).

  Lemma squares_recur i n : squares i (S n) <= square (f i) + expect (row i) (fun o => squares (next o) n).
  Proof using Hm Hmu.
    rewrite sum_to_from_first, <- sum_to_expect. apply Qplus_le_r, sum_to_le. intros k _. apply square_of_mean.
  Qed.

  Theorem fades_where_zero : (forall i, In i C -> fades (ahead f i) \/ f i == 0) -> forall i, In i C -> fades (ahead f i).
  Proof using Hm Hmu Hclosed.
    intros HC. destruct (one_bound_for_all (fun i b => (forall n, squares i n <= b) \/ f i == 0) C) as (b & Hb0 & Hb).
    { intros i b c Hle [H | H]; eauto using Qle_trans. }
    { intros i [[b H] | H]%HC; [eauto | exists 0; auto]. }
    enough (H : forall n i, In i C -> squares i n <= b) by (exists b; auto).
    induction n as [|n IH]; intros i Hi; [easy|]. destruct (Hb i Hi) as [|Hzero]; [easy|].
    eapply Qle_trans; [apply squares_recur|]. unfold square at 1. rewrite Hzero, Qplus_0_l. apply row_at_most; eauto.
  Qed.

  Theorem fades_by_rank rank : (forall i, In i C -> fades (ahead f i) \/ lowers rank i (row i) = true) ->
    forall i, In i C -> fades (ahead f i).
  Proof using Hm Hmu Hclosed.
    intros HC. apply (ranks_keep_ceiling C rank (fun i => squares i) (fun i => square (f i))).
    intros i Hi. destruct (HC i Hi); eauto 6 using squares_recur.
  Qed.

  (** At some step all states are near 0 together, and taking means keeps them there. *)
  Theorem fading_vanishes : (forall i, In i C -> fades (ahead f i)) -> forall i, In i C -> tends_to (ahead f i) 0.
  Proof using Hm Hmu Hclosed.
    intros HC.
    assert (exists x, has_ceiling (sum_to x) /\ forall k, 0 <= x k /\ forall i, In i C -> square (ahead f i k) <= x k)
      as (x & Hx & Habove).
    { clear Hclosed. induction C as [|j l IH]; [exists (fun _ => square 0); split; [apply fades_zero | easy]|].
      destruct IH as (x & [b Hb] & Hx); [auto using in_cons|]. destruct (HC j (or_introl eq_refl)) as [c Hc].
      exists (fun k => 1 * x k + 1 * square (ahead f j k)). split.
      - exists (b + c). intros n. rewrite sum_to_linear. specialize (Hb n). specialize (Hc n). lra.
      - intros k. destruct (Hx k) as [? Hl]. pose proof (square_nonnegative (ahead f j k)).
        split; [|intros i [<- | Hi%Hl]]; lra. }
    intros i Hi eps Heps.
    destruct (bounded_sums_have_small_term x (square eps)) as [K HK]; [now apply Qmult_lt_0_compat | easy |].
    exists K. intros k Hk. assert (H : square (ahead f i k) <= square eps).
    { revert i Hi. induction Hk as [|k _ IH]; intros i Hi; [eapply Qle_trans; [now apply Habove | easy]|].
      eapply Qle_trans; [apply square_of_mean | apply row_at_most; eauto using square_nonnegative]. }
    apply Qabs_Qle_condition. clear - H Heps. unfold square in H. split; nra.
  Qed.
End Powers.
