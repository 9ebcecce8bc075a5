(** How the k-stage cost of a policy grows. The sign s is 1 for bounds from below and −1 for bounds from above. *)

From ExactSSP Require Import Rules Chains Sums Fading.

Lemma ceiling_from_some_step x b : eventually (fun k => x k <= b) -> has_ceiling x.
Proof.
  intros [K HK]. destruct (bounded_above x (seq 0 K)) as (c & _ & Hc).
  assert (H : forall k, x k <= c \/ x k <= b)
    by (intros k; destruct (le_lt_dec K k); [auto | left; apply Hc, in_seq; lia]).
  destruct (Qlt_le_dec b c); [exists c | exists b]; intros k; destruct (H k); lra.
Qed.

Definition has_floor (x : nat -> Q) : Prop := has_ceiling (fun k => - x k).

Lemma divergent_has_floor x : tends_to_infinity x -> has_floor x.
Proof. intros H. apply (ceiling_from_some_step _ 0). destruct (H 0) as [K HK]. exists K. intros k Hk%HK. lra. Qed.

(** A sequence that keeps above a line, give or take a bounded term. *)
Lemma above_a_line x slope rest : eventually (fun k => slope * count k + rest k <= x k) -> has_floor rest ->
  (0 <= slope -> has_floor x) /\ (0 < slope -> tends_to_infinity x).
Proof.
  intros [K HK] [b Hb]. split; intros Hslope.
  - apply (ceiling_from_some_step _ b). exists K. intros k Hk%HK. specialize (Hb k). simpl in Hb.
    assert (0 <= slope * count k) by (apply Qmult_le_0_compat; [easy | unfold count, Qle; simpl; lia]). lra.
  - intros bound. destruct (multiples_grow slope Hslope (bound + b)) as [L HL]. exists (K + L)%nat. intros k Hk.
    specialize (HK k ltac:(lia)). specialize (HL k ltac:(lia)). specialize (Hb k). simpl in *. lra.
Qed.

Section Growth.
  Variables (m : model) (mu : policy) (s : Q).
  Hypotheses (Hm : is_model m) (Hmu : is_policy m mu).
  Notation row := (taken m mu).
  Notation signed i := (fun k => s * J m mu i k).

  (** Whatever obeys the recursion of J differs from it by what remains of its first term. *)
  Theorem expansion_bounds C (A : nat -> nat -> Q) : closed m mu C ->
    (forall i k, In i C -> s * A i (S k) <= s * expect (row i) (fun o => cost o + A (next o) k)) ->
    forall k i, In i C -> s * A i k - s * ahead m mu (fun j => A j O) i k <= s * J m mu i k.
  Proof using Hm Hmu.
    intros Hclosed HA. induction k as [|k IH]; intros i Hi; simpl; [lra|]. specialize (HA i k Hi).
    enough (s * expect (row i) (fun o => cost o + A (next o) k) +
            - s * expect (row i) (fun o => ahead m mu (fun j => A j O) (next o) k)
            <= s * expect (row i) (fun o => cost o + J m mu (next o) k)) by lra.
    apply row_keeps; try easy. intros o Ho. specialize (IH _ (Hclosed i o Hi Ho)). lra.
  Qed.

  Theorem floors_by_rank C rank :
    (forall i, In i C ->
       has_floor (signed i) \/ lowers rank i (row i) = true /\ forall o, In o (row i) -> In (next o) C) ->
    forall i, In i C -> has_floor (signed i).
  Proof using Hm Hmu.
    intros HC.
    apply (ranks_keep_ceiling m mu Hm Hmu C rank (fun i k => - (s * J m mu i k)) (fun i => - s * expect (row i) cost)).
    intros i [|[]]%HC; [now left | right]. repeat split; try easy. intros k. simpl. clear.
    induction (row i) as [|o a IH]; simpl; lra.
  Qed.

  Theorem diverges_with_successor i x : (forall o, In o (row i) -> has_floor (signed (next o))) ->
    In x (row i) -> tends_to_infinity (signed (next x)) -> tends_to_infinity (signed i).
  Proof using Hm Hmu.
    intros Hfloors Hx Hdiverges.
    assert (Hsplit : forall a k, s * expect a (fun o => cost o + J m mu (next o) k) ==
                                 s * expect a cost + expect a (fun o => s * J m mu (next o) k))
      by (clear; intros a k; induction a as [|o a IH]; simpl; lra).
    destruct (row_is_law m mu Hm Hmu i (outcome_is_no_goal m mu i x Hx)) as [Hpositive _].
    assert (Hpart : forall a, incl a (row i) -> has_floor (fun k => expect a (fun o => s * J m mu (next o) k))).
    { induction a as [|o a IH]; [now exists 0|]. intros [Ho [b Hb]%IH]%incl_cons_inv. destruct (Hfloors o Ho) as [c Hc].
      exists (b + c * probability o). intros k. specialize (Hb k).
      pose proof (Qmult_le_compat_r _ _ _ (Hc k) (Qlt_le_weak _ _ (Hpositive o Ho))). simpl in *. lra. }
    destruct (in_split _ _ Hx) as (before & after & E).
    destruct (Hpart (before ++ after)) as [b Hb]; [rewrite E; auto with datatypes|].
    intros bound. specialize (Hpositive x Hx).
    destruct (Hdiverges ((bound + b - s * expect (row i) cost) / probability x)) as [K HK].
    exists (S K). intros [|k] Hk; [lia|]. specialize (HK k (le_S_n _ _ Hk)). specialize (Hb k). cbn [J]. cbv beta in *.
    apply (Qmult_le_l _ _ _ Hpositive) in HK. rewrite Qmult_div_r in HK by lra. rewrite Hsplit.
    enough (expect (row i) (fun o => s * J m mu (next o) k) ==
            probability x * (s * J m mu (next x) k) + expect (before ++ after) (fun o => s * J m mu (next o) k)) by lra.
    rewrite E. clear. induction before as [|o a IH]; simpl; [|rewrite IH]; ring.
  Qed.
End Growth.
