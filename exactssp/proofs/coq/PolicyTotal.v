(** The claim policy_total, and its enclosure. *)

From ExactSSP Require Import Rules Chains Sums Fading StateSets Growth Waves Phases.

(** The hint [class_of] gives the number of a class that lists a state, if there is one. *)
Record total_evidence :=
  { total_rank : nat -> nat; is_exact : nat -> bool; gain_of : nat -> Q; total_descent : nat -> nat;
    class_count : nat; class_at : nat -> phased_class; class_of : nat -> nat; total_waves : oscillations }.

(** The part in which two bounds differ. Outside the base, a bound's slack may be allowed to miss the gain one way. *)
Record total_bound := { bound_value : nat -> Q; bound_potential : nat -> Q; may_exceed : bool; may_fall_short : bool }.

Definition sign_of (e : extent) : Q := match e with plus_infinity => 1 | finite => 0 | minus_infinity => -1 end.
Definition is_finite (e : extent) : bool := match e with finite => true | _ => false end.

Section Total.
  Variables (m : model) (mu : policy) (kind : nat -> extent) (e : total_evidence).
  Notation row := (taken m mu).
  Notation exact := (is_exact e).
  Notation gain := (gain_of e).
  Notation W := (total_waves e).
  Notation states_where := (states_where m).

  (** * The rules *)

  Definition in_base (i : nat) : bool := (total_rank e i =? 0)%nat || is_goal m i.
  Definition every_exact (test : nat -> action -> bool) :=
    every_taken m mu (fun i a => if exact i then test i a else true).
  Definition every_inexact (test : nat -> action -> bool) :=
    every_taken m mu (fun i a => if exact i then true else test i a).
  Definition every_class (test : phased_class -> bool) := every_below (class_count e) (fun n => test (class_at e n)).
  Definition is_listed (i : nat) : bool :=
    if (class_of e i <? class_count e)%nat then is_listed_in (class_at e (class_of e i)) i else false.

  Definition start_of (b : total_bound) (i : nat) : Q := add (bound_potential b i) (swing W i 0).
  Definition drift_of (b : total_bound) (i : nat) (a : action) : Q := sign_of (kind i) * slack 1 (bound_potential b) i a.

  Definition goal_total b :=
    every_state m (fun i => negb (is_goal m i) || is_finite (kind i) && Qeq_bool (bound_value b i) 0).
  Definition rank_rule :=
    every_taken m mu (fun i a => if in_base i then all_next in_base a else lowers (total_rank e) i a).
  Definition sign_rule := every_state m (fun i =>
    if negb (exact i) then negb (is_finite (kind i))
    else if is_finite (kind i) then Qeq_bool (gain i) 0 else is_less 0 (sign_of (kind i) * gain i)).
  Definition closed_rule := every_exact (fun _ => all_next exact).
  Definition gain_rule := every_exact (fun i a => Qeq_bool (mean a (fun o => gain (next o))) (gain i)).
  Definition slack_rule b := every_exact (fun i a =>
    let x := slack 1 (bound_potential b) i a in
    (Qle_bool (gain i) x || may_fall_short b && negb (in_base i)) &&
      (Qle_bool x (gain i) || may_exceed b && negb (in_base i))).
  Definition start_rule b := every_state m (fun i =>
    if in_base i && exact i && negb (is_listed i) then Qeq_bool (start_of b i) 0 else true).
  Definition lowest_rule :=
    groups_are_right W && every_exact (fun i _ => if is_finite (kind i) then is_lowest W i else true).
  Definition value_rule b := every_exact (fun i _ =>
    if is_finite (kind i) then Qeq_bool (bound_value b i) (add (bound_potential b i) (least_swing W i)) else true).
  Definition one_sided_rule :=
    every_inexact (fun i => all_next (fun j => Qle_bool 0 (sign_of (kind i) * sign_of (kind j)))).
  Definition apart_rule := every_inexact (fun i a => negb (in_base i) || all_next (fun j => negb (exact j)) a).
  Definition drift_rule b := every_inexact (fun i a => negb (in_base i) || Qle_bool 0 (drift_of b i a)).
  Definition descends (i : nat) (o : outcome) :=
    negb (is_finite (kind (next o))) && (total_descent e (next o) <? total_descent e i)%nat.
  Definition descent_rule b :=
    every_inexact (fun i a => existsb (descends i) a || in_base i && is_less 0 (drift_of b i a)).

  Definition total_rules (bounds : list total_bound) :=
    [rule "model-law" (model_law m); rule "goal-value" (forallb goal_total bounds); rule "total-rank" rank_rule;
     rule "total-sign" sign_rule; rule "total-closed" closed_rule; rule "total-gain" gain_rule;
     rule "total-slack" (forallb slack_rule bounds);
     rule "total-wave" (waves_recur W m mu (fun i => exact i && negb (is_goal m i)));
     rule "no-goal" (every_class (has_no_goal m)); rule "loop-closed" (every_class (is_never_left m mu));
     rule "class-connected" (every_class (is_connected m mu)); rule "class-distribution" (every_class is_distribution);
     rule "class-invariant" (every_class (is_invariant m mu));
     rule "total-centred" (forallb (fun b => every_class (fun c => is_centred m mu c (start_of b))) bounds);
     rule "total-start" (forallb start_rule bounds); rule "total-goal" (waves_recur W m mu (is_goal m));
     rule "total-value" (lowest_rule && forallb value_rule bounds); rule "total-one-sided" one_sided_rule;
     rule "total-apart" apart_rule; rule "total-drift" (forallb drift_rule bounds);
     rule "total-descent" (forallb descent_rule bounds)].

  Lemma every_exact_holds test i : every_exact test = true -> is_goal m i = false -> exact i = true ->
    test i (row i) = true.
  Proof. intros [_ H]%every_taken_holds G%H E. now rewrite E in G. Qed.

  Lemma every_inexact_holds test i : every_inexact test = true -> is_goal m i = false -> exact i = false ->
    test i (row i) = true.
  Proof. intros [_ H]%every_taken_holds G%H E. now rewrite E in G. Qed.

  (** * One bound, which holds on the side s *)

  Section OneBound.
    Variables (b : total_bound) (side : extent).
    Notation s := (sign_of side).
    Notation signed i := (fun k => s * J m mu i k).
    Hypothesis Hside : side = plus_infinity /\ may_fall_short b = false \/ side = minus_infinity /\ may_exceed b = false.
    Hypotheses (Hm : is_model m) (Hgoal : goal_total b = true) (Hrank : rank_rule = true) (Hsign : sign_rule = true).
    Hypotheses (Hclosed : closed_rule = true) (Hgain : gain_rule = true) (Hslack : slack_rule b = true).
    Hypothesis Hwave : waves_recur W m mu (fun i => exact i && negb (is_goal m i)) = true.
    Hypothesis Hlisted : forall i, is_listed i = true -> is_goal m i = false /\ fades (ahead m mu (start_of b) i).
    Hypotheses (Hstart : start_rule b = true) (Hstill : waves_recur W m mu (is_goal m) = true).
    Let Hmu : is_policy m mu := proj1 (every_taken_holds _ _ _ Hrank).
    Let next_in_range := next_in_range m mu Hm Hmu.
    Let closed_where := closed_where m mu Hm Hmu.

    Lemma exact_is_closed i o : is_goal m i = false -> exact i = true -> In o (row i) -> exact (next o) = true.
    Proof. intros G E. now apply all_next_holds, (every_exact_holds _ i Hclosed). Qed.

    Lemma base_is_closed i o : is_goal m i = false -> in_base i = true -> In o (row i) -> in_base (next o) = true.
    Proof. intros G%(proj2 (every_taken_holds _ _ _ Hrank)) B. rewrite B in G. now apply all_next_holds. Qed.

    Lemma others_lower i : in_base i = false -> lowers (total_rank e) i (row i) = true.
    Proof.
      intros B. destruct (orb_false_elim _ _ B) as [_ G%(proj2 (every_taken_holds _ _ _ Hrank))]. now rewrite B in G.
    Qed.

    Lemma finite_is_exact i : (i < size m)%nat -> kind i = finite -> exact i = true /\ gain i == 0.
    Proof.
      intros Hi%(every_state_holds _ _ _ Hsign) K. rewrite K in Hi.
      destruct (exact i); [now apply Qeq_bool_iff in Hi | easy].
    Qed.

    Lemma goal_is_finite i : (i < size m)%nat -> is_goal m i = true -> kind i = finite /\ bound_value b i == 0.
    Proof.
      intros Hi%(every_state_holds _ _ _ Hgoal) G. rewrite G in Hi.
      apply andb_true_iff in Hi as [? ?%Qeq_bool_iff]. now destruct (kind i).
    Qed.

    Lemma unlisted_starts_at_0 i : (i < size m)%nat -> in_base i && exact i = true -> is_listed i = false ->
      start_of b i == 0.
    Proof. intros Hi%(every_state_holds _ _ _ Hstart) B L. rewrite B, L in Hi. now apply Qeq_bool_iff. Qed.

    Lemma start_vanishes i : In i (states_where exact) -> tends_to (ahead m mu (start_of b) i) 0.
    Proof.
      pose proof (closed_where exact exact_is_closed) as HC. revert i.
      apply (fading_vanishes m mu Hm Hmu _ _ HC), (fades_by_rank m mu Hm Hmu _ _ HC (total_rank e)).
      intros i [Hi E]%states_where_iff. destruct (in_base i) eqn:B; [left | right; now apply others_lower].
      apply (fades_where_zero m mu Hm Hmu _ (states_where (fun j => in_base j && exact j))).
      - apply closed_where. intros j o G []%andb_true_iff Ho. apply andb_true_iff.
        eauto using base_is_closed, exact_is_closed.
      - intros j []%states_where_iff.
        destruct (is_listed j) eqn:L; [left; now apply Hlisted | auto using unlisted_starts_at_0].
      - apply states_where_iff. now rewrite B.
    Qed.

    (** A_k. It is written so that its first term is [start_of] by definition. *)
    Definition expansion (i k : nat) : Q :=
      match k with O => start_of b i | _ => count k * gain i + bound_potential b i + swing W i (Z.of_nat k) end.

    Lemma expansion_is i k : expansion i k == count k * gain i + bound_potential b i + swing W i (Z.of_nat k).
    Proof. destruct k; [|easy]. unfold expansion, start_of. rewrite add_is_sum. change (count 0) with 0. simpl. ring. Qed.

    Lemma expansion_at_goal i k : (i < size m)%nat -> is_goal m i = true -> expansion i k == 0.
    Proof.
      intros Hi G. destruct (finite_is_exact i Hi (proj1 (goal_is_finite i Hi G))) as [E Hzero].
      assert (Hflat : forall l, swing W i l == 0)
        by (intros l; now rewrite <- (Z.sub_add 1 l), (swing_recurs W m mu _ i _ Hstill Hi G), goal_has_no_row).
      assert (H : start_of b i == 0).
      { apply unlisted_starts_at_0; [easy | unfold in_base; now rewrite G, E, orb_true_r|].
        destruct (is_listed i) eqn:L; [|easy]. destruct (Hlisted i L). congruence. }
      unfold start_of in H. rewrite add_is_sum, Hflat in H. rewrite expansion_is, Hflat, Hzero. lra.
    Qed.

    Lemma expansion_recurs i k : In i (states_where exact) ->
      s * expansion i (S k) <= s * expect (row i) (fun o => cost o + expansion (next o) k).
    Proof.
      intros [Hi E]%states_where_iff.
      destruct (is_goal m i) eqn:G; [rewrite (expansion_at_goal i _ Hi G), (goal_has_no_row m mu i G); apply Qle_refl|].
      assert (Hparts : forall a, expect a (fun o => cost o + expansion (next o) k) ==
                count k * expect a (fun o => gain (next o)) +
                expect a (fun o => cost o + 1 * bound_potential b (next o)) +
                expect a (fun o => swing W (next o) (Z.of_nat k)))
        by (induction a as [|o a IH]; simpl; [|rewrite IH, expansion_is]; ring).
      pose proof (every_exact_holds _ i Hgain G E) as Hmean%Qeq_bool_iff.
      rewrite (mean_is_expect _ _ (fun o => gain (next o))) in Hmean by easy.
      rewrite Hparts, Hmean, expansion_is, count_S, Nat2Z.inj_succ, <- Z.add_1_r.
      rewrite (swing_recurs W m mu _ i _ Hwave Hi) by now rewrite E, G.
      pose proof (every_exact_holds _ i Hslack G E) as [Hlow Hhigh]%andb_true_iff.
      destruct Hside as [[-> F] | [-> F]]; [rename Hlow into H | rename Hhigh into H];
        rewrite F, orb_false_r, Qle_bool_iff, slack_is_excess in H; unfold excess in H; cbn [sign_of]; clear - H; lra.
    Qed.

    Lemma exact_follows_expansion i eps : (i < size m)%nat -> exact i = true -> 0 < eps ->
      eventually (fun k => s * gain i * count k + (s * bound_potential b i + s * swing W i (Z.of_nat k) - eps) <=
        s * J m mu i k).
    Proof.
      intros Hi E Heps. assert (HC : In i (states_where exact)) by now apply states_where_iff.
      destruct (start_vanishes i HC eps Heps) as [K HK]. exists K. intros k Hk%HK%Qabs_Qle_condition.
      pose proof (expansion_bounds m mu s Hm Hmu _ expansion
        (closed_where exact exact_is_closed) expansion_recurs k i HC) as H.
      change (fun j => expansion j 0) with (start_of b) in H. rewrite expansion_is in H.
      destruct Hside as [[-> _] | [-> _]]; cbn [sign_of] in *; clear - H Hk; lra.
    Qed.

    Lemma exact_grows i : (i < size m)%nat -> exact i = true ->
      (kind i = finite -> has_floor (signed i)) /\ (kind i = side -> tends_to_infinity (signed i)).
    Proof.
      intros Hi E. destruct (above_a_line _ _ _ (exact_follows_expansion i 1 Hi E eq_refl)) as [Hflat Hrising].
      - destruct (swing_has_ceiling W i (- s)) as [c Hc]. exists (c - s * bound_potential b i + 1). intros k.
        specialize (Hc (Z.of_nat k)). clear - Hc. lra.
      - split; intros K; [apply Hflat; now rewrite (proj2 (finite_is_exact i Hi K)), Qmult_0_r|].
        apply Hrising, is_less_iff. apply (every_state_holds _ _ _ Hsign) in Hi. rewrite E, K in Hi.
        now destruct Hside as [[-> _] | [-> _]].
    Qed.

    (** ** Finite values *)

    Hypotheses (Hlowest : lowest_rule = true) (Hvalue : value_rule b = true).

    Lemma finite_follows_value i eps : (i < size m)%nat -> kind i = finite -> 0 < eps ->
      exists rise, (forall k, 0 <= rise k) /\ again_and_again (fun k => rise k == 0) /\
                   eventually (fun k => s * (bound_value b i + rise k) - eps <= s * J m mu i k).
    Proof.
      intros Hi K Heps. destruct (is_goal m i) eqn:G.
      { exists (fun _ => 0). split; [easy|]. split; [intros k; now exists k|]. exists O. intros k _.
        rewrite (proj2 (goal_is_finite i Hi G)), (proj1 (at_goal m mu i k G)). clear - Heps. lra. }
      destruct (finite_is_exact i Hi K) as [E Hzero]. destruct (andb_prop _ _ Hlowest) as [Hgroups Heach].
      pose proof (every_exact_holds _ i Heach G E) as Hleast. pose proof (every_exact_holds _ i Hvalue G E) as Hsum.
      cbv beta in Hleast, Hsum. rewrite K in Hleast, Hsum. apply Qeq_bool_iff in Hsum.
      exists (fun k => swing W i (Z.of_nat k) - least_swing W i). split; [|split].
      - intros k. apply -> Qle_minus_iff. now apply is_lowest_holds.
      - intros L. destruct (swing_returns W i (lowest_step W i) L) as (l & Hl & Hsame). exists l. split; [easy|].
        rewrite Hsame. apply Qplus_opp_r.
      - destruct (exact_follows_expansion i eps Hi E Heps) as [L HL]. exists L. intros k Hk%HL.
        rewrite Hsum, add_is_sum. rewrite Hzero in Hk. clear - Hk. lra.
    Qed.

    (** ** States that are not exact *)

    Hypotheses (Hone_sided : one_sided_rule = true) (Hapart : apart_rule = true).
    Hypotheses (Hdrift : drift_rule b = true) (Hdescent : descent_rule b = true).

    Definition is_on_side (i : nat) : bool := is_less 0 (s * sign_of (kind i)).

    Lemma is_on_side_iff i : is_on_side i = true <-> kind i = side.
    Proof. unfold is_on_side. destruct Hside as [[-> _] | [-> _]]; now destruct (kind i). Qed.

    Lemma inexact_is_infinite i : (i < size m)%nat -> exact i = false -> kind i <> finite /\ is_goal m i = false.
    Proof.
      intros Hi E. assert (K : kind i <> finite) by (intros [? _]%(finite_is_exact i Hi); congruence).
      split; [easy|]. destruct (is_goal m i) eqn:G; [now destruct (goal_is_finite i Hi G) | easy].
    Qed.

    Lemma next_is_not_opposed i o : exact i = false -> kind i = side -> In o (row i) ->
      kind (next o) = side \/ kind (next o) = finite.
    Proof.
      intros E K Ho. pose proof (every_inexact_holds _ i Hone_sided (outcome_is_no_goal m mu i o Ho) E) as H.
      apply (all_next_holds _ _ o) in H; [|easy]. rewrite K in H.
      destruct Hside as [[-> _] | [-> _]], (kind (next o)); auto; discriminate.
    Qed.

    Lemma base_diverges i : (i < size m)%nat -> in_base i = true -> exact i = false -> kind i = side ->
      tends_to_infinity (signed i).
    Proof.
      set (test := fun j => in_base j && negb (exact j) && is_on_side j).
      assert (Htest : forall j, test j = true <-> in_base j = true /\ exact j = false /\ kind j = side)
        by (intros j; unfold test; rewrite !andb_true_iff, negb_true_iff, is_on_side_iff; apply and_assoc).
      intros Hi B E K. apply (slacks_diverge m mu Hm Hmu s (states_where test) (bound_potential b) (total_descent e)).
      - intros j [Hj (_ & Ej & _)%Htest]%states_where_iff. now apply inside_iff, inexact_is_infinite.
      - apply closed_where. intros j o G (Bj & Ej & Kj)%Htest Ho. apply Htest.
        pose proof (every_inexact_holds _ j Hapart G Ej) as H. cbv beta in H. rewrite Bj in H.
        apply (all_next_holds _ _ o), negb_true_iff in H; [|easy]. split; [eauto using base_is_closed|]. split; [easy|].
        destruct (next_is_not_opposed j o Ej Kj Ho); [easy|].
        now destruct (inexact_is_infinite _ (next_in_range j o Ho) H).
      - apply states_where_iff. split; [easy | now apply Htest].
      - intros j [Hj (Bj & Ej & Kj)%Htest]%states_where_iff. destruct (inexact_is_infinite j Hj Ej) as [_ G].
        pose proof (every_inexact_holds _ j Hdrift G Ej) as Hsigned.
        pose proof (every_inexact_holds _ j Hdescent G Ej) as H.
        unfold drift_of in Hsigned, H. rewrite Bj, Kj in Hsigned, H.
        rewrite <- slack_is_excess. apply orb_true_iff in H as [H | H%is_less_iff]; [right | now left].
        split; [now apply Qle_bool_iff|]. apply existsb_exists in H as (o & Ho & [_ ?]%andb_true_iff).
        apply existsb_exists. now exists o.
    Qed.

    Lemma unopposed_has_floor i : (i < size m)%nat -> kind i = side \/ kind i = finite -> has_floor (signed i).
    Proof.
      set (C := states_where (fun j => is_on_side j || is_finite (kind j))).
      assert (HC : forall j, In j C <-> (j < size m)%nat /\ (kind j = side \/ kind j = finite)).
      { intros j. unfold C. rewrite states_where_iff, orb_true_iff, is_on_side_iff.
        now apply and_iff_compat_l, or_iff_compat_l; destruct (kind j). }
      intros Hi K. apply (floors_by_rank m mu s Hm Hmu C (total_rank e)); [|now apply HC].
      intros j [Hj [Kj | Kj]]%HC; [|left; apply exact_grows; try easy; now apply finite_is_exact].
      destruct (exact j) eqn:E; [left; now apply divergent_has_floor, exact_grows|].
      destruct (in_base j) eqn:B; [left; now apply divergent_has_floor, base_diverges | right].
      split; [now apply others_lower|]. intros o Ho. apply HC. eauto using next_in_range, next_is_not_opposed.
    Qed.

    Lemma on_side_diverges i : (i < size m)%nat -> kind i = side -> tends_to_infinity (signed i).
    Proof.
      induction i as [i IH] using (induction_ltof1 _ (total_descent e)). intros Hi K.
      destruct (exact i) eqn:E; [now apply exact_grows|]. destruct (in_base i) eqn:B; [now apply base_diverges|].
      pose proof (every_inexact_holds _ i Hdescent (proj2 (inexact_is_infinite i Hi E)) E) as H. cbv beta in H.
      rewrite B, orb_false_r in H. apply existsb_exists in H as (x & Hx & [Hinfinite Hlower%Nat.ltb_lt]%andb_true_iff).
      apply (diverges_with_successor m mu s Hm Hmu i x); [|easy|].
      - intros o Ho. apply unopposed_has_floor; eauto using next_in_range, next_is_not_opposed.
      - apply (IH _ Hlower (next_in_range i x Hx)).
        destruct (next_is_not_opposed i x E K Hx) as [|F]; [easy | now rewrite F in Hinfinite].
    Qed.
  End OneBound.

  Lemma every_class_holds test i : every_class test = true -> is_listed i = true ->
    is_listed_in (class_at e (class_of e i)) i = true /\ test (class_at e (class_of e i)) = true.
  Proof.
    unfold is_listed. intros H. destruct (Nat.ltb_spec (class_of e i) (class_count e)) as [Hn|]; [|easy].
    now apply (every_below_holds _ _ _ H) in Hn.
  Qed.

  Lemma total_rules_hold bounds cheaper dearer : accepted (total_rules bounds) -> In cheaper bounds -> In dearer bounds ->
    may_fall_short cheaper = false -> may_exceed dearer = false ->
    has_total_bounds m mu kind (bound_value cheaper) (bound_value dearer).
  Proof.
    unfold accepted, total_rules. cbn [forallb snd rule]. intros H Hcheaper Hdearer Fcheaper Fdearer.
    apply andb_prop in H as [Hm%model_law_sound H]. repeat (apply andb_prop in H as [? H]).
    assert (lowest_rule = true /\ forallb value_rule bounds = true) as [Hlowest Hvalue] by now apply andb_prop.
    assert (Hmu : is_policy m mu)
      by (assert (Hrank : rank_rule = true) by assumption; apply (every_taken_holds _ _ _ Hrank)).
    rewrite forallb_forall in *|-.
    assert (Hlisted : forall b, In b bounds -> forall i, is_listed i = true ->
                      is_goal m i = false /\ fades (ahead m mu (start_of b) i)).
    { intros b Hb i L. pose proof (fun test H => proj2 (every_class_holds test i H L)) as Hclass.
      destruct (every_class_holds (fun c => is_centred m mu c (start_of b)) i) as [Hin Hcentred]; auto.
      split; [apply (listed_is_no_goal m (class_at e (class_of e i))) |
              apply (listed_fades m mu (class_at e (class_of e i)))];
        try assumption; apply Hclass; assumption. }
    split; [easy|]. split; [easy|]. intros i Hi. destruct (kind i) eqn:K; [|split; intros eps Heps|].
    - intros bound. destruct (on_side_diverges cheaper plus_infinity) with (i := i) (bound := bound) as [L HL]; auto.
      exists L. intros k Hk%HL. now rewrite Qmult_1_l in Hk.
    - destruct (finite_follows_value cheaper plus_infinity) with (i := i) (eps := eps)
        as (rise & Hrise & _ & L & HL); auto.
      exists L. intros k Hk%HL. specialize (Hrise k). cbn [sign_of] in Hk. clear - Hk Hrise. lra.
    - destruct (finite_follows_value dearer minus_infinity) with (i := i) (eps := eps)
        as (rise & _ & Hagain & L & HL); auto.
      intros M. destruct (Hagain (L + M)%nat) as (k & Hk & Hzero). exists k. clear - Hk Hzero HL. split; [lia|].
      specialize (HL k ltac:(lia)). cbn [sign_of] in HL. lra.
    - intros bound. destruct (on_side_diverges dearer minus_infinity) with (i := i) (bound := bound) as [L HL]; auto.
      exists L. intros k Hk%HL. cbn [sign_of] in Hk. clear - Hk. lra.
  Qed.
End Total.

Definition check_policy_total m mu kind e (v potential : nat -> Q) :=
  total_rules m mu kind e [Build_total_bound v potential false false].

Theorem policy_total_sound m mu kind e v potential :
  accepted (check_policy_total m mu kind e v potential) -> has_totals m mu kind v.
Proof. intros H. now apply (total_rules_hold _ _ _ _ _ _ _ H (in_eq _ _) (in_eq _ _)). Qed.

(** Each bound says where it is infinite, and the two must agree. *)
Definition check_total_enclosure m mu kind upper_kind e (lower lower_potential upper upper_potential : nat -> Q) :=
  rule "total-sign" (every_state m (fun i => Qeq_bool (sign_of (kind i)) (sign_of (upper_kind i)))) ::
  total_rules m mu kind e
    [Build_total_bound lower lower_potential true false; Build_total_bound upper upper_potential false true].

Theorem total_enclosure_sound m mu kind upper_kind e lower lower_potential upper upper_potential :
  accepted (check_total_enclosure m mu kind upper_kind e lower lower_potential upper upper_potential) ->
  has_total_bounds m mu kind lower upper.
Proof.
  intros [_ H]%andb_prop. now apply (total_rules_hold _ _ _ _ _ _ _ H (in_eq _ _) (in_cons _ _ _ (in_eq _ _))).
Qed.
