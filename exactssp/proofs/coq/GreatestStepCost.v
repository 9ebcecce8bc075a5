(** The greatest step cost of a repair: up to it, optimal policies are optimal without it. *)

From ExactSSP Require Import Rules Chains Strategies Enclosure Branches Loops StepCosts Optimality.

(** The slack at a cost of 1 a step, and no other. *)
Definition step_excess (steps : nat -> Q) (i : nat) (a : action) : Q := 1 + expect a (fun o => steps (next o)) - steps i.

Section Linear.
  (** A policy with the values v and these expected numbers of steps. With a step cost, its values and all slacks are linear. *)
  Variables (m : model) (pi : policy) (rank : nat -> nat) (v steps : nat -> Q).
  Hypotheses (Hm : is_model m) (Hpi : is_policy m pi) (Hv : is_zero_at_goals m v) (Hsteps : is_zero_at_goals m steps).
  Hypothesis Hrank : forall i, is_goal m i = false -> lowers rank i (taken m pi i) = true.
  Hypothesis Htight : forall i, is_goal m i = false -> excess 1 v i (taken m pi i) == 0 /\ step_excess steps i (taken m pi i) == 0.
  Hypothesis Hbellman : forall i a, In a (actions m i) -> 0 <= excess 1 v i a.

  Let values_at c i := v i + c * steps i.
  Let excess_at c i a := excess 1 v i a + c * step_excess steps i a.

  Lemma excess_is_linear c i a : is_law a -> excess 1 (values_at c) i (charge c a) == excess_at c i a.
  Proof using.
    intros Ha. rewrite charge_excess by easy. unfold excess_at, excess, step_excess, values_at.
    rewrite (expect_same _ _ (fun o => cost o + 1 * v (next o) + c * steps (next o))), expect_plus by (intros; ring). ring.
  Qed.

  Lemma values_at_goals c : is_zero_at_goals (with_step_cost m c) (values_at c).
  Proof. intros i Hi. rewrite charged_goal. intros G. unfold values_at. rewrite (Hv i Hi G), (Hsteps i Hi G). ring. Qed.

  Lemma is_optimal_without_charge : has_values m 1 false pi v.
  Proof.
    apply values_by_slacks; try easy; [|apply Htight].
    intros i _. apply (ranks_end_soon_where m pi rank (fun _ => True)); auto.
  Qed.

  Lemma has_charged_values c given : (given = false -> forall i a, In a (actions m i) -> 0 <= excess_at c i a) ->
    has_values (with_step_cost m c) 1 given pi (values_at c).
  Proof.
    intros Hall. pose proof (charged_is_model m c Hm) as Hcharged. apply values_by_slacks; [easy | apply values_at_goals | | |].
    - intros i _. apply (ranks_end_soon_where _ pi rank (fun _ => True)); [easy | now apply charged_policy | easy|].
      intros j _. rewrite charged_goal, charged_taken, charge_lowers. auto.
    - intros i. rewrite charged_goal, charged_taken. intros G. rewrite excess_is_linear by now apply row_is_law.
      unfold excess_at. destruct (Htight i G) as [-> ->]. ring.
    - intros E i b. rewrite charged_actions. intros (a & <- & Ha)%in_map_iff. rewrite excess_is_linear by now apply (Hm i). auto.
  Qed.

  Lemma optimal_below_limit c : (forall i a, In a (actions m i) -> 0 <= excess_at c i a /\ (excess_at c i a <= 0 -> excess 1 v i a <= 0)) ->
    is_optimal (with_step_cost m c) pi /\ forall mu, is_optimal (with_step_cost m c) mu -> is_optimal m mu.
  Proof.
    intros H. assert (Hvalues : has_values (with_step_cost m c) 1 false pi (values_at c)) by (apply has_charged_values; intros _; apply H).
    split; [now exists (values_at c)|]. intros mu Hoptimal.
    pose proof (proj1 (charged_policy m c mu) (optimal_is_policy _ mu Hoptimal)) as Hmu. exists v. apply values_by_slacks; try easy.
    - intros i Hi. destruct Hoptimal as (w & _ & Hw), (Hw i Hi) as ([_ [| [bound Hbound]]] & _); [easy|].
      split; [now apply always_is_strategy | right]. exists bound. intros k. now rewrite <- (charged_time m c mu k []).
    - intros i G. pose proof (row_is_action m mu Hmu i G) as Ha. apply Qle_antisym; [|auto]. apply (H i _ Ha).
      rewrite <- excess_is_linear, <- charged_taken by now apply row_is_law.
      apply (optimal_is_tight _ (charged_is_model m c Hm) pi); now rewrite ?charged_goal.
  Qed.

  (** A policy that is optimal without the step cost takes no fewer steps than pi, on which some action improves. *)
  Lemma not_optimal_above_limit c mu x b : (forall i a, In a (actions m i) -> excess 1 v i a <= 0 -> 0 <= excess_at c i a) ->
    In b (actions m x) -> excess_at c x b < 0 -> is_optimal (with_step_cost m c) mu -> ~ is_optimal m mu.
  Proof.
    intros Hties Hb Himproves [w Hw] Hoptimal. pose proof (optimal_is_policy m mu Hoptimal) as Hmu.
    pose proof (charged_is_model m c Hm) as Hcharged. pose proof (in_range m x (has_action m x b Hb)) as Hx.
    assert (Hdetour : w x <= values_at c x + excess 1 (values_at c) x (charge c b)).
    { apply (optimal_beats_detour _ Hcharged mu w pi rank); [easy | now apply has_charged_values | now apply charged_policy | |].
      - intros i. rewrite charged_goal, charged_taken, charge_lowers. auto.
      - rewrite charged_actions. now apply in_map. }
    rewrite excess_is_linear in Hdetour by now apply (Hm x). enough (values_at c x <= w x) by lra.
    destruct (proj2 Hw x Hx) as (Hcompetes & _ & Hhigh & _). refine (lower_limit_le_upper _ _ _ _ Hhigh).
    apply slacks_bound_below; try easy; [apply values_at_goals|]. apply policy_uses. intros i.
    rewrite charged_goal, charged_taken. intros G. rewrite excess_is_linear by now apply row_is_law.
    apply Hties; [now apply row_is_action|]. now apply (optimal_is_tight m Hm pi v mu i is_optimal_without_charge).
  Qed.

  Lemma no_greatest_step_cost : (forall i a, In a (actions m i) -> 0 <= step_excess steps i a) -> is_greatest_step_cost m None.
  Proof.
    intros H c Hc. split; [intros _ | easy]. destruct (optimal_below_limit c); [|eauto]. intros i a Ha.
    pose proof (Qmult_le_0_compat _ _ (Qlt_le_weak _ _ Hc) (H i a Ha)). specialize (Hbellman i a Ha). unfold excess_at. lra.
  Qed.

  Lemma some_greatest_step_cost g x b : 0 < g -> (forall i a, In a (actions m i) -> 0 <= excess_at g i a) ->
    In b (actions m x) -> 0 < excess 1 v x b -> excess_at g x b == 0 -> is_greatest_step_cost m (Some g).
  Proof.
    intros Hg H Hb Hworse Htie c Hc. split.
    - intros Hless. destruct (optimal_below_limit c); [|eauto]. intros i a Ha. generalize (H i a Ha) (Hbellman i a Ha).
      unfold excess_at. simpl in Hless. clear - Hless Hc. destruct (Qlt_le_dec (step_excess steps i a) 0); nra.
    - intros ? mu [= <-] Hmore. apply (not_optimal_above_limit c mu x b); [|easy|].
      + intros i a Ha. generalize (H i a Ha) (Hbellman i a Ha). unfold excess_at. clear - Hg Hmore.
        destruct (Qlt_le_dec (step_excess steps i a) 0); nra.
      + unfold excess_at in *. clear - Hg Hmore Hworse Htie. destruct (Qlt_le_dec (step_excess steps x b) 0); nra.
  Qed.
End Linear.

(** * The rules *)

(** The slack under the values w at this step cost or, if that is infinite, at a cost of 1 a step and no other. *)
Definition charged_slack (greatest : option Q) (w : nat -> Q) (i : nat) (a : action) : Q :=
  match greatest with
  | Some g => add (slack 1 w i a) g
  | None => add (add 1 (mean a (fun o => w (next o)))) (- w i)
  end.

Definition zeroed (left_out : nat -> bool) (v : nat -> Q) (i : nat) : Q := if left_out i then 0 else v i.

Definition check_greatest_step_cost m left_out mu rank values (greatest : option Q) charged_values :=
  let v := zeroed left_out values in
  let w := zeroed left_out charged_values in
  kept_rules m left_out mu rank ++
  [rule "goal-value" (goal_value m values && goal_value m charged_values);
   rule "bellman-slack" (every_kept m left_out (fun i a => Qle_bool 0 (slack 1 v i a) && Qle_bool 0 (charged_slack greatest w i a)));
   rule "policy-slack" (every_kept_taken m left_out mu (fun i a =>
     Qeq_bool (slack 1 v i a) 0 && Qeq_bool (charged_slack greatest w i a) 0));
   rule "step-cost-limit" match greatest with
     | Some g => is_less 0 g &&
         negb (every_kept m left_out (fun i a => Qle_bool (slack 1 v i a) 0 || is_less 0 (charged_slack greatest w i a)))
     | None => true
     end].

Theorem greatest_step_cost_sound m left_out mu rank values greatest charged_values :
  accepted (check_greatest_step_cost m left_out mu rank values greatest charged_values) ->
  is_greatest_step_cost (without m left_out) greatest.
Proof.
  unfold accepted, check_greatest_step_cost. set (v := zeroed _ values). set (w := zeroed _ charged_values). cbv zeta.
  rewrite forallb_app. intros [(Hm & Hgoals & pi & Hpi & Htaken)%kept_policy H]%andb_true_iff. revert H. each_rule.
  intros ([Hv Hw] & Hbellman & Htight & Hlimit & _). set (kept := without m left_out) in *.
  assert (Hzero : forall u, goal_value m u = true -> is_zero_at_goals kept (zeroed left_out u)).
  { intros u Hu i Hi. rewrite Hgoals. unfold zeroed. destruct (left_out i); [easy | now apply goal_value_sound]. }
  apply Hzero in Hv, Hw. fold v w in Hv, Hw. clear Hzero.
  assert (Hall : forall i a, In a (actions kept i) -> 0 <= excess 1 v i a /\ 0 <= charged_slack greatest w i a).
  { intros i a [?%Qle_bool_iff ?%Qle_bool_iff]%(every_kept_holds _ _ _ i a Hbellman)%andb_true_iff. now rewrite <- slack_is_excess. }
  assert (Hown : forall i, is_goal kept i = false ->
                 excess 1 v i (taken kept pi i) == 0 /\ charged_slack greatest w i (taken kept pi i) == 0).
  { intros i G. rewrite (proj1 (Htaken i G)), <- slack_is_excess.
    now apply (every_kept_taken_holds _ _ _ _ i Htight), andb_true_iff in G as [?%Qeq_bool_iff ?%Qeq_bool_iff]. }
  clear Hbellman Htight. destruct greatest as [g|].
  - apply andb_true_iff in Hlimit as [Hg%is_less_iff (x & b & Hb & Hties)%negb_true_iff%some_pair_fails].
    apply orb_false_iff in Hties as [K%negb_false_iff [Hworse Htie%negb_false_iff%Qle_bool_iff]%orb_false_iff].
    apply negb_true_iff, is_less_iff in Hworse. rewrite slack_is_excess in Hworse.
    assert (Hkept : In b (actions kept x)) by now apply kept_actions. set (steps := fun i => (w i - v i) / g).
    assert (E : forall i a, charged_slack (Some g) w i a == excess 1 v i a + g * step_excess steps i a).
    { intros i a. simpl. rewrite add_is_sum, slack_is_excess. unfold excess, step_excess.
      rewrite (expect_same _ _ (fun o => cost o + 1 * v (next o) + g * steps (next o))), expect_plus;
        intros; unfold steps; field; lra. }
    apply (some_greatest_step_cost kept pi rank v steps) with (x := x) (b := b); try easy; try apply Htaken; try apply Hall.
    + intros i Hi G. unfold steps. rewrite (Hv i Hi G), (Hw i Hi G). field. lra.
    + intros i [H0 H1]%Hown. split; [easy|]. rewrite E, H0 in H1. apply (Qmult_integral_l g); lra.
    + intros i a Ha. rewrite <- E. now apply Hall.
    + rewrite <- E. apply Qle_antisym; [easy | now apply Hall].
  - assert (E : forall i a, charged_slack None w i a == step_excess w i a).
    { intros i a. unfold charged_slack. now rewrite !add_is_sum, (mean_is_expect a _ (fun o => w (next o))). }
    apply (no_greatest_step_cost kept pi rank v w); try easy; try apply Htaken; try apply Hall; intros; rewrite <- E;
      [now apply Hown | now apply Hall].
Qed.
