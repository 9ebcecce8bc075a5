(** What ranks and slacks say about the chain of one policy. *)

From Coq Require Import Lia Lqa.
From ExactSSP Require Import Rules.

(** * Finite lists and sequences *)

Lemma bounded_above {A} (f : A -> Q) l : exists b, 0 <= b /\ forall x, In x l -> f x <= b.
Proof.
  induction l as [|y l (b & Hb & IH)]; [now exists 0|].
  destruct (Qlt_le_dec b (f y)); [exists (f y) | exists b]; (split; [lra|]);
    intros x [<- | H]; try specialize (IH x H); lra.
Qed.

Lemma least_positive {A} (f : A -> Q) l : exists c, 0 < c <= 1 /\ forall x, In x l -> 0 < f x -> c <= f x.
Proof.
  induction l as [|y l (c & Hc & IH)]; [now exists 1|].
  destruct (Qlt_le_dec 0 (f y)), (Qlt_le_dec (f y) c); [exists (f y) | exists c ..]; (split; [lra|]);
    intros x [<- | H] Hx; try specialize (IH x H Hx); lra.
Qed.

Lemma least_member (f : nat -> nat) l : l <> [] -> exists x, In x l /\ forall y, In y l -> (f x <= f y)%nat.
Proof.
  induction l as [|z [|z' l] IH]; [easy | exists z; split; [now left | now intros y [<- | []]] |].
  intros _. destruct IH as (x & Hx & Hleast); [easy|].
  destruct (le_lt_dec (f z) (f x)); [exists z | exists x]; (split; [now (left + right)|]);
    intros y [<- | H]; try specialize (Hleast y H); lia.
Qed.

Definition count (k : nat) : Q := inject_Z (Z.of_nat k).

Lemma count_S k : count (S k) == count k + 1.
Proof. unfold count. now rewrite Nat2Z.inj_succ, <- Z.add_1_r, inject_Z_plus. Qed.

Lemma multiples_grow c : 0 < c -> tends_to_infinity (fun k => c * count k).
Proof.
  intros Hc bound. destruct (Qarchimedean (bound / c)) as [K HK]. exists (Pos.to_nat K). intros k Hk.
  assert (Z.pos K # 1 <= count k) by (unfold count, Qle; simpl Qnum; simpl Qden; lia).
  rewrite <- (Qmult_div_r bound c) by lra. nra.
Qed.

Fixpoint power (q : Q) (n : nat) : Q := match n with O => 1 | S n => q * power q n end.

Lemma power_range q n : 0 < q <= 1 -> 0 < power q n <= 1.
Proof. intros; induction n; simpl; nra. Qed.

Lemma power_falls q n k : 0 < q <= 1 -> (n < k)%nat -> power q k <= q * power q n.
Proof. intros Hq; induction 1 as [|k]; simpl; [lra|]. pose proof (power_range q k Hq). nra. Qed.

Lemma lower_limit_le_upper s x y : at_least s x -> at_most s y -> x <= y.
Proof.
  intros Hx Hy. apply Qnot_lt_le. intros H.
  destruct (Hx ((x - y) * (1 # 3))) as [K HK], (Hy ((x - y) * (1 # 3))) as [L HL]; try lra.
  specialize (HK (K + L)%nat ltac:(lia)). specialize (HL (K + L)%nat ltac:(lia)). lra.
Qed.

(** * Expectations *)

Lemma expect_le a f g : is_law a -> (forall o, In o a -> f o <= g o) -> expect a f <= expect a g.
Proof.
  intros [Hp _]. induction a as [|o a IH]; simpl; intros H; [lra|].
  assert (expect a f <= expect a g) by (apply IH; intuition).
  pose proof (Hp o (or_introl eq_refl)). pose proof (H o (or_introl eq_refl)). nra.
Qed.

Lemma expect_affine a f g s t u :
  expect a (fun o => s * f o + t * g o + u) == s * expect a f + t * expect a g + u * expect a (fun _ => 1).
Proof. induction a as [|o a IH]; simpl; [|rewrite IH]; ring. Qed.

(** The one fact about expectations that the proofs use: they keep linear inequalities. *)
Lemma expect_keeps a f g h s t u r : is_law a ->
  (forall o, In o a -> s * f o + t * g o + u <= r * h o) -> s * expect a f + t * expect a g + u <= r * expect a h.
Proof.
  intros Ha H.
  assert (E : expect a (fun o => s * f o + t * g o + u) <= expect a (fun o => r * h o + 0 * h o + 0))
    by (apply expect_le; [easy | intros o Ho; specialize (H o Ho); lra]).
  rewrite !expect_affine, (proj2 Ha) in E. lra.
Qed.

Lemma expect_one_term a f o : is_law a -> (forall o, 0 <= f o) -> In o a -> probability o * f o <= expect a f.
Proof.
  intros [Hp _] Hf.
  enough (0 <= expect a f /\ (In o a -> probability o * f o <= expect a f)) by tauto.
  induction a as [|x a IH]; simpl; [easy|]. destruct IH as [H0 H1]; [intuition|].
  pose proof (Hp x (or_introl eq_refl)). pose proof (Hf x).
  split; [|intros [<- | Ho]; [|specialize (H1 Ho)]]; nra.
Qed.

Lemma lowers_iff rank i a : lowers rank i a = true <-> exists o, In o a /\ (rank (next o) < rank i)%nat.
Proof. unfold lowers. rewrite existsb_exists. now setoid_rewrite Nat.ltb_lt. Qed.

(** * One policy *)

Section Chain.
  Variables (m : model) (mu : policy).
  Hypotheses (Hmodel : is_model m) (Hpolicy : is_policy m mu).
  Notation row := (taken m mu).

  Definition inside : list nat := filter (fun i => negb (is_goal m i)) (seq 0 (size m)).
  Definition closed (C : list nat) : Prop := forall i o, In i C -> In o (row i) -> In (next o) C.

  Lemma inside_iff i : In i inside <-> is_goal m i = false.
  Proof using.
    clear Hmodel mu Hpolicy.
    unfold inside. rewrite filter_In, in_seq, Bool.negb_true_iff. split; [easy|]. intros H. split; [|easy].
    apply in_range in H. lia.
  Qed.

  Lemma row_is_action i : is_goal m i = false -> In (row i) (actions m i).
  Proof. intros H. now apply nth_In, Hpolicy. Qed.

  Lemma row_is_law i : is_goal m i = false -> is_law (row i).
  Proof. intros H. now apply (Hmodel i _ (row_is_action i H)). Qed.

  Lemma at_goal i k : is_goal m i = true -> J m mu i k = 0 /\ unfinished m mu i k = 0.
  Proof.
    intros H. destruct k; simpl; [now rewrite H|].
    unfold taken, is_goal in *. now destruct (actions m i), (mu i).
  Qed.

  Lemma unfinished_range k : forall i, 0 <= unfinished m mu i k <= 1.
  Proof.
    induction k as [|k IH]; intros i; [simpl; destruct (is_goal m i); lra|].
    destruct (is_goal m i) eqn:G; [now rewrite (proj2 (at_goal i _ G))|]. apply row_is_law in G.
    simpl. set (f := fun o => unfinished m mu (next o) k).
    assert (0 * expect (row i) f + 0 * expect (row i) f + 0 <= 1 * expect (row i) f /\
            1 * expect (row i) f + 0 * expect (row i) f + -1 <= 0 * expect (row i) f); [|lra].
    split; apply expect_keeps; try easy; intros o _; unfold f; specialize (IH (next o)); lra.
  Qed.

  (** A rank gives a bounded function that rises on average wherever the rank can fall: q^rank, for a small q. *)
  Lemma drift rank : exists f c, 0 < c <= 1 /\ (forall i, 0 <= f i <= 1) /\
    forall i a, In a (actions m i) -> lowers rank i a = true -> f i + c <= expect a (fun o => f (next o)).
  Proof using Hmodel.
    clear mu Hpolicy.
    destruct (least_positive probability (flat_map (fun i => concat (actions m i)) inside)) as (p & Hp & Hleast).
    set (q := p * (1 # 2)). assert (Hq : 0 < q <= 1) by (unfold q; lra).
    set (f := fun i => power q (rank i)). assert (Hf : forall i, 0 < f i <= 1) by (intros; now apply power_range).
    destruct (least_positive f inside) as (c & Hc & Hsmall). exists f, c.
    split; [easy|]. split; [intros i; specialize (Hf i); lra|].
    intros i a Ha (o & Ho & Hlower)%lowers_iff. destruct (Hmodel i a Ha) as [Hlaw _].
    assert (G : In i inside) by (apply inside_iff; unfold is_goal; now destruct (actions m i)).
    assert (p <= probability o) by
      (apply Hleast; [apply in_flat_map; exists i; rewrite in_concat; eauto | now apply Hlaw]).
    assert (c <= f i) by (now apply Hsmall, Hf).
    assert (f i <= q * f (next o)) by now apply power_falls.
    assert (probability o * f (next o) <= expect a (fun o => f (next o)))
      by (apply (expect_one_term _ (fun o => f (next o))); [easy | intros; apply Qlt_le_weak, Hf | easy]).
    specialize (Hf (next o)). unfold q in *. nra.
  Qed.

  Theorem ranks_end rank : (forall i, is_goal m i = false -> lowers rank i (row i) = true) -> proper m mu.
  Proof.
    intros Hrank. destruct (drift rank) as (f & c & Hc & Hf & Hdrift).
    assert (Hrate : forall k i, c * count k * unfinished m mu i k + f i <= 1).
    { induction k as [|k IH]; intros i; [change (count 0) with 0; specialize (Hf i); lra|].
      destruct (is_goal m i) eqn:G; [rewrite (proj2 (at_goal i _ G)); specialize (Hf i); lra|].
      assert (c * count k * unfinished m mu i (S k) + 1 * expect (row i) (fun o => f (next o)) + -1
              <= 0 * expect (row i) cost)
        by (cbn [J unfinished]; apply expect_keeps; [now apply row_is_law | intros o _; specialize (IH (next o)); lra]).
      specialize (Hdrift i _ (row_is_action i G) (Hrank i G)). pose proof (unfinished_range (S k) i). rewrite count_S. nra. }
    intros i eps Heps. destruct (multiples_grow (c * eps) ltac:(nra) 1) as [K HK]. exists K. intros k Hk.
    specialize (HK k Hk). specialize (Hrate k i). specialize (Hf i). pose proof (unfinished_range k i).
    apply Qabs_Qle_condition. set (x := c * count k) in *. assert (1 <= x * eps) by (unfold x; lra).
    assert (0 < x) by nra. split; nra.
  Qed.

  (** Take states that can leave the set away one by one: either a closed set remains, or their order is a rank. *)
  Lemma closed_or_ranked n : forall L, (length L <= n)%nat ->
    (exists C, C <> [] /\ incl C L /\ closed C) \/ exists rank : nat -> nat, forall i, In i L ->
      exists o, In o (row i) /\ (In (next o) L -> (rank (next o) < rank i)%nat).
  Proof.
    induction n as [|n IH]; intros L Hlength; (destruct L as [|z L'] eqn:E; [right; now exists id|]); [easy|].
    assert (Hne : L <> []) by now subst. rewrite <- E in *. clear E.
    set (leaves := fun o => if in_dec Nat.eq_dec (next o) L then false else true).
    destruct (find (fun i => existsb leaves (row i)) L) as [x|] eqn:F.
    - apply find_some in F as [Hx (out & Hout & Hleaves)%existsb_exists].
      unfold leaves in Hleaves. destruct in_dec as [|Hgone]; [easy|].
      destruct (IH (remove Nat.eq_dec x L)) as [(C & HC & Hincl & Hclosed) | [rank Hrank]].
      + pose proof (remove_length_lt Nat.eq_dec L x Hx). lia.
      + left. exists C. repeat split; try easy. now intros i Hi%Hincl%in_remove.
      + right. exists (fun i => if Nat.eq_dec i x then O else S (rank i)). intros i Hi.
        destruct (Nat.eq_dec i x) as [-> | Hix]; [now exists out|].
        destruct (Hrank i) as (o & Ho & Hlower); [now apply in_in_remove|]. exists o. split; [easy|]. intros Hnext.
        destruct (Nat.eq_dec (next o) x); [lia|]. now apply le_n_S, Hlower, in_in_remove.
    - left. exists L. repeat split; try easy. intros i o Hi Ho.
      destruct (in_dec Nat.eq_dec (next o) L) as [|Hgone]; [easy|].
      apply (find_none _ _ F), Bool.not_true_iff_false in Hi. destruct Hi. apply existsb_exists. exists o.
      unfold leaves. now destruct in_dec.
  Qed.

  Lemma closed_set_or_rank :
    (exists C, C <> [] /\ incl C inside /\ closed C) \/
    exists rank, forall i, is_goal m i = false -> lowers rank i (row i) = true.
  Proof using.
    clear Hmodel Hpolicy. destruct (closed_or_ranked _ inside (le_n _)) as [|[rank Hrank]]; [now left | right].
    exists (fun i => if is_goal m i then O else S (rank i)). intros i G.
    destruct (Hrank i) as (o & Ho & Hlower); [now apply inside_iff|].
    apply lowers_iff. exists o. split; [easy|]. rewrite G.
    destruct (is_goal m (next o)) eqn:G'; [lia|]. now apply le_n_S, Hlower, inside_iff.
  Qed.

  Theorem improper_has_closed_set : ~ proper m mu -> exists C, C <> [] /\ incl C inside /\ closed C.
  Proof. intros Himproper. now destruct closed_set_or_rank as [|[rank ?%ranks_end]]. Qed.

  (** In a closed set, adding a little of [drift]'s function to the potential makes every slack positive. *)
  Theorem slacks_diverge sign C h rank x : incl C inside -> closed C -> In x C ->
    (forall i, In i C -> 0 < sign * excess 1 h i (row i) \/ 0 <= sign * excess 1 h i (row i) /\ lowers rank i (row i) = true) ->
    tends_to_infinity (fun k => sign * J m mu x k).
  Proof.
    intros Hincl Hclosed Hx Hslack. destruct (drift rank) as (f & c & Hc & Hf & Hdrift).
    destruct (least_positive (fun i => sign * excess 1 h i (row i)) C) as (s & Hs & Hleast).
    set (e := s * (1 # 2)). assert (He : 0 < e /\ s == 2 * e) by (unfold e; lra). clearbody e.
    destruct (bounded_above (fun i => sign * h i + e * f i) C) as (b & _ & Hb).
    assert (Hgrowth : forall k i, In i C -> sign * h i + e * f i + (e * c * count k - b) <= sign * J m mu i k).
    { induction k as [|k IH]; intros i Hi; [change (count 0) with 0; specialize (Hb i Hi); simpl; lra|].
      assert (G : is_goal m i = false) by now apply inside_iff, Hincl. pose proof (row_is_law i G) as Hlaw.
      set (ahead := expect (row i) (fun o => f (next o))).
      assert (sign * expect (row i) (fun o => cost o + 1 * h (next o)) + e * ahead + (e * c * count k - b)
              <= sign * J m mu i (S k))
        by (cbn [J]; apply expect_keeps; [easy | intros o Ho; specialize (IH _ (Hclosed i o Hi Ho)); lra]).
      assert (0 * ahead + 0 * ahead + 0 <= 1 * ahead)
        by (apply expect_keeps; [easy | intros o _; specialize (Hf (next o)); lra]).
      rewrite count_S. specialize (Hf i).
      destruct (Hslack i Hi) as [Hpos | [Hzero Hlower]];
        [specialize (Hleast i Hi Hpos) | specialize (Hdrift i _ (row_is_action i G) Hlower); fold ahead in Hdrift];
        unfold excess in *; nra. }
    intros bound. destruct (multiples_grow (e * c) ltac:(nra) (bound + b - sign * h x - e * f x)) as [K HK].
    exists K. intros k Hk. specialize (HK k Hk). specialize (Hgrowth k x Hx). lra.
  Qed.

  Theorem closed_is_improper (C : nat -> Prop) x : C x ->
    (forall i, C i -> is_goal m i = false /\ forall o, In o (row i) -> C (next o)) -> ~ proper m mu.
  Proof.
    intros Hx HC Hproper.
    assert (Hstays : forall k i, C i -> 1 <= unfinished m mu i k).
    { induction k as [|k IH]; intros i [G Hnext]%HC; simpl; [rewrite G; lra|].
      enough (0 * expect (row i) cost + 0 * expect (row i) cost + 1
              <= 1 * expect (row i) (fun o => unfinished m mu (next o) k)) by lra.
      apply expect_keeps; [now apply row_is_law | intros o Ho%Hnext%IH; lra]. }
    destruct (Hproper x (1 # 2) eq_refl) as [K HK]. specialize (HK K (le_n K)). specialize (Hstays K x Hx).
    apply Qabs_Qle_condition in HK. lra.
  Qed.
End Chain.
