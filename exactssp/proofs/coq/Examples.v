(** The definitions of Meaning.v are not vacuous: each is false of some small model. *)

From ExactSSP Require Import Rules Chains Strategies AllProper ProperExists Enclosure Values Reach Counter Unbounded Reward Horizon.
From ExactSSP Require Import Loops Margin Ending LeastStepCost Optimality GreatestStepCost Merged.

(** State 0 has these actions, and state 1 is the goal. *)
Definition small (choices : list action) : model := {| size := 2; listed := fun i => nth i [choices] [] |}.
Definition wait : action := [to 0 1 0].
Definition pay (price : Q) : action := [to 1 1 price].
Definition at_start (x : Q) (i : nat) : Q := match i with O => x | _ => 0 end.
Definition first : policy := fun _ => O.
Definition second : policy := fun _ => 1%nat.
Definition downhill (i : nat) : nat := (1 - i)%nat.

Example neither_is_a_law : ~ is_law [to 1 (1 # 2) 0] /\ ~ is_law [to 1 (-1) 0; to 0 2 0].
Proof. split; intros [Hpositive Hsum]; [easy | discriminate (Hpositive _ (or_introl eq_refl))]. Qed.

Example half_a_law : ~ is_model (small [[to 1 (1 # 2) 0]]).
Proof. intros H. now apply (proj1 neither_is_a_law), (H O _ (or_introl eq_refl)). Qed.

Example successor_out_of_range : ~ is_model (small [[to 2 1 0]]).
Proof. intros H. pose proof (proj2 (H O _ (or_introl eq_refl)) _ (or_introl eq_refl)). simpl in *. lia. Qed.

Example action_out_of_range : ~ is_policy (small [wait]) second.
Proof. intros H. specialize (H O eq_refl). cbv in H. lia. Qed.

Example lottery_without_tickets : ~ is_strategy (small [wait]) (fun _ _ => []).
Proof. intros H. now destruct (H [] O eq_refl). Qed.

(** Strategies are more than policies: this one tosses a coin at first, and then takes the second action. *)
Definition toss_once : strategy := fun past _ => match past with [] => [(1 # 2, O); (1 # 2, 1%nat)] | _ => [(1, 1%nat)] end.

Example a_strategy_may_toss_and_remember :
  is_strategy (small [wait; pay 1]) toss_once /\ map (fun k => Qred (total (small [wait; pay 1]) 1 toss_once [] 0 k)) [1; 2]%nat = [1 # 2; 1].
Proof. split; [|easy]. intros [] [|[|i]] G; try easy; (split; [easy|]); simpl; intuition (subst; easy || (cbv; lia)). Qed.

Example waiting_is_improper : ~ proper (small [wait; pay 1]) first.
Proof. apply (staying_is_improper _ _ (Nat.eqb 0) O); auto using model_law_sound, first_actions_are_policy. now intros [|i]. Qed.

Example not_all_proper : ~ all_policies_proper (small [wait; pay 1]).
Proof. intros H. apply waiting_is_improper, H, first_actions_are_policy. Qed.

Example none_proper : ~ proper_policy_exists (small [wait]).
Proof. now apply (trap_sound _ (Nat.eqb 0) O). Qed.

Example waiting_is_free : ~ improper_policies_diverge (small [wait; pay 1]).
Proof.
  intros H. destruct (H first (first_actions_are_policy _) waiting_is_improper) as [i Hi].
  assert (Hfree : forall k, J (small [wait; pay 1]) first i k == 0).
  { clear. destruct i as [|[|i]]; [|now intros [] ..]. induction k as [|k IH]; [easy|].
    change (1 * (0 + J (small [wait; pay 1]) first 0 k) + 0 == 0). lra. }
  destruct (Hi 1) as [K HK]. specialize (HK K (le_n K)). specialize (Hfree K). lra.
Qed.

Example assumption_fails : ~ assumption_holds (small [wait; pay 1]).
Proof. intros (_ & _ & H). now apply waiting_is_free. Qed.

Example waiting_does_not_compete : ~ competes (small [wait]) 1 (always first) 0.
Proof.
  intros [_ [| [bound H]]]; [easy|].
  assert (Htime : forall k past, time (small [wait]) (always first) past 0 k == count k).
  { induction k as [|k IH]; intros past; [easy|]. rewrite count_S, <- (IH ((O, O, to 0 1 0) :: past)).
    set (t := time _ _ _ _ k). change (1 * (1 * (1 + t) + 0) + 0 == t + 1). ring. }
  destruct (multiples_grow 1 eq_refl (bound + 1)) as [K HK].
  specialize (HK K (le_n K)). specialize (H K). specialize (Htime K []). lra.
Qed.

Definition shop := small [pay 1; pay 2].

Example cheap_is_optimal : has_values shop 1 false first (at_start 1).
Proof. now apply (values_sound _ (by_rank downhill)). Qed.

Example wrong_value : ~ has_values shop 1 true first (at_start 2).
Proof.
  intros [_ H]. destruct (H O (le_S _ _ (le_n _))) as (_ & Hlow & _).
  destruct (proj2 cheap_is_optimal O (le_S _ _ (le_n _))) as (_ & _ & Hhigh & _).
  now apply (lower_limit_le_upper _ _ _ Hlow Hhigh).
Qed.

Example wrong_bounds : ~ has_bounds_at shop 1 true first 0 (-1) 0 /\ ~ has_bounds shop 1 true first (at_start (-1)) (at_start 0).
Proof.
  destruct (proj2 cheap_is_optimal O (le_S _ _ (le_n _))) as (_ & Hlow & _).
  assert (H : ~ has_bounds_at shop 1 true first 0 (-1) 0) by (intros (_ & _ & Hhigh & _); now apply (lower_limit_le_upper _ _ _ Hlow Hhigh)).
  split; [easy|]. intros [_ Hall]. apply H, (Hall O (le_S _ _ (le_n _))).
Qed.

Example dear_is_not_optimal : has_values shop 1 true second (at_start 2) /\ ~ has_values shop 1 false second (at_start 2).
Proof.
  split; [now apply (values_sound _ (by_rank downhill))|]. intros [_ H].
  destruct (H O (le_S _ _ (le_n _))) as (_ & _ & _ & Hbest).
  destruct (proj2 cheap_is_optimal O (le_S _ _ (le_n _))) as (Hcompetes & _ & Hhigh & _).
  now apply (lower_limit_le_upper _ _ _ (Hbest eq_refl _ Hcompetes) Hhigh).
Qed.

Example shop_is_not_doomed : ~ has_bounds_or_infinities shop false first (Nat.eqb 0) (fun _ => false) (at_start 0) (at_start 0).
Proof.
  intros [_ H]. apply (H O (le_S _ _ (le_n _)) (always first)); [easy|].
  apply (proj2 cheap_is_optimal O (le_S _ _ (le_n _))).
Qed.

Example shop_is_bounded : ~ is_unbounded shop 0.
Proof.
  intros H. destruct (H 0) as (sigma & Hcompetes & Hhigh).
  destruct (proj2 cheap_is_optimal O (le_S _ _ (le_n _))) as (_ & _ & _ & Hbest).
  now apply (lower_limit_le_upper _ _ _ (Hbest eq_refl _ Hcompetes) Hhigh).
Qed.

Example waiting_is_not_likeliest :
  ~ has_reach (small [wait; pay 1]) true (Nat.eqb 1) (fun _ => false) first (fun i => 1 - at_start 1 i) (fun i => 1 - at_start 1 i).
Proof.
  intros (_ & _ & H). destruct (H O (le_S _ _ (le_n _))) as (_ & _ & Hbest).
  destruct (reach_sound (small [wait; pay 1]) true (Nat.eqb 1) (fun _ => false) second downhill (fun _ => 1) (fun _ => 1) eq_refl)
    as (_ & Hsecond & Hsure).
  destruct (Hsure O (le_S _ _ (le_n _))) as (Hlow & _). now apply (lower_limit_le_upper _ _ _ Hlow (Hbest _ Hsecond)).
Qed.

Definition nowhere (i : nat) := false.
Definition within (amount : Z) : counter := {| unit_cost := Some 1; least := 0; most := Some amount |}.

Example too_much_spent : is_due (within 1) (spent (within 1) [(O, O, to 1 1 2)]) = false.
Proof. easy. Qed.

(** The goal is sure, but it costs 2. *)
Example too_dear_to_reach :
  ~ has_counted_reach (small [pay 2]) (within 1) true (Nat.eqb 1) nowhere [O] (always first) (at_start 1) (at_start 1).
Proof.
  intros (_ & _ & H). destruct (H O (or_introl eq_refl)) as (Hlow & _).
  destruct (counted_reach_sound (small [pay 2]) (within 1) (Nat.eqb 1) nowhere 2 id (fun n => 2 * Z.of_nat n)%Z
              true [O] first downhill (fun _ => 0) (fun _ => 0) eq_refl) as (_ & _ & Hnone).
  destruct (Hnone O (or_introl eq_refl)) as (_ & _ & Hbest).
  now apply (lower_limit_le_upper _ _ _ Hlow (Hbest _ (always_is_strategy _ _ (first_actions_are_policy _)))).
Qed.

Example a_goal_outside_the_target_is_none : is_goal (stopped shop nowhere) 1 = false.
Proof. easy. Qed.

Example paying_is_not_endless : ~ has_sure_bounds shop first (Nat.eqb 0) (at_start 0) (at_start 0).
Proof.
  intros (_ & _ & H). destruct (H O (le_S _ _ (le_n _))) as (chance & Hpositive & Hk).
  specialize (Hk 1%nat). change (chance <= 0) in Hk. lra.
Qed.

Example waiting_is_not_sure_to_end : ~ has_sure_bounds (small [wait]) first nowhere (at_start 0) (at_start 0).
Proof. intros (_ & _ & H). apply waiting_does_not_compete, (H O (le_S _ _ (le_n _))). Qed.

Example no_step_reaches_nothing : ~ has_reach_within shop 0 true (Nat.eqb 1) nowhere (fun _ => 1) (fun _ => 1).
Proof. intros (_ & (sigma & _ & H) & _). now apply (H O (le_S _ _ (le_n _))). Qed.

Example no_payoff_is_not_one : ~ has_best shop true (fun _ _ => 0) (fun _ => 1) (fun _ => 1).
Proof. intros (_ & (sigma & _ & H) & _). now apply (H O (le_S _ _ (le_n _))). Qed.

Example dear_is_not_the_least_total : has_total_of shop 1 true (at_start 2) (at_start 2) /\ ~ has_total_of shop 1 false (at_start 2) (at_start 2).
Proof.
  split; [now apply (total_of_sound _ _ _ None)|]. intros (_ & H & _).
  now apply (H _ (always_is_strategy _ _ (first_actions_are_policy _)) O (le_S _ _ (le_n _))).
Qed.

(** * Totals *)

(** Two states hand over to each other for ever, at the costs 1 and −1. From the first, J_k is 0, 1, 0, 1, ... *)
Definition seesaw : model := {| size := 2; listed := fun i => nth i [[[to 1 1 1]]; [[to 0 1 (-1)]]] [] |}.
Notation partial_sums := (J seesaw first 0).

Lemma partial_sums_alternate k : partial_sums (2 * k) == 0 /\ partial_sums (S (2 * k)) == 1.
Proof.
  assert (Htwo : forall n, partial_sums (S (S n)) == partial_sums n).
  { intros n. change (1 * (1 + (1 * (-1 + partial_sums n) + 0)) + 0 == partial_sums n). ring. }
  induction k as [|k IH]; [easy|]. replace (2 * S k)%nat with (S (S (2 * k))) by lia. now rewrite !Htwo.
Qed.

Lemma partial_sums_range k : 0 <= partial_sums k <= 1.
Proof.
  destruct (Nat.Even_or_Odd k) as [[n ->] | [n ->]]; rewrite ?Nat.add_1_r; pose proof (partial_sums_alternate n); lra.
Qed.

Example never_negative : ~ again_and_again (fun k => partial_sums k < 0).
Proof. intros H. destruct (H O) as (k & _ & Hk). pose proof (partial_sums_range k). lra. Qed.

Example never_settled x : ~ eventually (fun k => x - (1 # 4) <= partial_sums k <= x + (1 # 4)).
Proof.
  intros [K HK]. pose proof (HK (2 * K)%nat ltac:(lia)). pose proof (HK (S (2 * K)) ltac:(lia)).
  pose proof (partial_sums_alternate K). cbv beta in *. lra.
Qed.

Example no_limit x : ~ tends_to partial_sums x.
Proof.
  intros H. destruct (H (1 # 4) eq_refl) as [K HK]. apply (never_settled x). exists K. intros k Hk%HK%Qabs_Qle_condition. lra.
Qed.

Example no_growth : ~ tends_to_infinity partial_sums.
Proof. intros H. destruct (H 2) as [K HK]. specialize (HK K (le_n K)). pose proof (partial_sums_range K). lra. Qed.

Example the_mean_is_no_bound : ~ at_least partial_sums (1 # 2) /\ ~ at_most partial_sums (1 # 2).
Proof.
  split; intros H; destruct (H (1 # 4) eq_refl) as [K HK]; pose proof (HK (2 * K)%nat ltac:(lia));
    pose proof (HK (S (2 * K)) ltac:(lia)); pose proof (partial_sums_alternate K); cbv beta in *; lra.
Qed.

Example lower_limit_is_not_the_mean : ~ lower_limit_between partial_sums (1 # 2) (1 # 2).
Proof. intros [H _]. now apply (proj1 the_mean_is_no_bound). Qed.

Example lower_limit_is_not_negative : ~ lower_limit_between partial_sums (-2) (-1).
Proof. intros [_ H]. destruct (H (1 # 2) eq_refl O) as (k & _ & Hk). pose proof (partial_sums_range k). lra. Qed.

Example totals_are_not_the_means : ~ has_totals seesaw first (fun _ => finite) (fun i => nth i [1 # 2] (-1 # 2)).
Proof. intros (_ & _ & H). apply lower_limit_is_not_the_mean, (H O), Nat.lt_0_2. Qed.

Example totals_are_not_that_low : ~ has_total_bounds seesaw first (fun _ => finite) (fun _ => -2) (fun _ => -1).
Proof. intros (_ & _ & H). apply lower_limit_is_not_negative, (H O), Nat.lt_0_2. Qed.

Example totals_do_not_rise_for_ever : ~ has_totals seesaw first (fun _ => plus_infinity) (fun _ => 0).
Proof. intros (_ & _ & H). apply no_growth, (H O Nat.lt_0_2). Qed.

Example totals_do_not_fall_for_ever : ~ has_totals seesaw first (fun _ => minus_infinity) (fun _ => 0).
Proof.
  intros (_ & _ & H). destruct (H O Nat.lt_0_2 1) as [K HK]. specialize (HK K (le_n K)).
  pose proof (partial_sums_range K). lra.
Qed.

(** * Margins, endings and repairs *)

Definition flat : nat -> Q := fun _ => 0.
Definition coin : action := [to 0 (1 # 2) 0; to 1 (1 # 2) 0].

Example limits_are_strict : ~ is_below 1 (Some 1) /\ ~ is_above 1 (Some 1).
Proof. now split. Qed.

(** * Perturbed models *)

Example a_missing_action_is_no_variant : ~ is_variant (fun _ _ => True) shop (small [pay 1]).
Proof. intros (_ & _ & H). now destruct (H O). Qed.

Example a_far_cost_is_not_near : ~ is_near shop (1 # 2) (pay 1) (pay 2).
Proof. intros [H _]. now apply H. Qed.

Example a_new_successor_is_not_near : ~ is_near shop 1 (pay 0) coin.
Proof. intros [_ H]. now apply (Qlt_irrefl 0), (H O). Qed.

Example a_far_chance_is_no_perturbation :
  ~ is_perturbed (small [coin]) (1 # 5) (small [[to 0 (1 # 4) 0; to 1 (3 # 4) 0]]).
Proof. intros (_ & _ & H). now apply (proj1 (proj2 (proj2 (H O) O (le_n _)) O)). Qed.

(** * The margin *)

Example margin_of_a_coin : has_margin (small [coin]) (Some (1 # 2)) (Some (1 # 2)) (Some (1 # 2)).
Proof. now apply (margin_sound _ _ _ _ downhill flat None (by_all_proper downhill)). Qed.

Example a_side_of_the_coin_can_vanish : ~ keeps_transitions (small [coin]) (1 # 2).
Proof. intros H. now apply (proj2 margin_of_a_coin (1 # 2)) in H. Qed.

Definition queue := small [[to 0 1 1]; pay 4].

Example margin_of_a_queue : has_margin queue None (Some 1) (Some 1).
Proof.
  now apply (margin_sound _ _ _ _ downhill flat (Some (Build_limiting_loop (Nat.eqb 0) O first flat))
                          (by_both_parts second downhill downhill flat downhill)).
Qed.

Example waiting_can_become_free : keeps_transitions queue 1 /\ ~ admissible queue 1.
Proof. destruct (proj2 margin_of_a_queue 1) as (Hkeeps & _ & Hupper); [easy|]. split; [now apply Hkeeps | now intros H%Hupper]. Qed.

Example wrong_margins : ~ has_margin queue None (Some 2) (Some 2) /\ ~ has_margin queue None (Some (1 # 2)) (Some (1 # 2)).
Proof.
  split; intros [_ H]; [now apply waiting_can_become_free, (H 1)|].
  now apply (Qlt_irrefl (1 # 2)), (H (1 # 2)), (proj2 margin_of_a_queue (1 # 2)).
Qed.

(** * Ending *)

Example ending_a_wait : is_ending (small [wait]) (1 # 2) (ending (small [wait]) (1 # 2)).
Proof. now apply ending_sound. Qed.

Example waiting_on_is_no_ending : ~ is_ending (small [wait]) (1 # 2) (small [wait]).
Proof. intros (_ & _ & _ & _ & H). discriminate (proj2 (proj2 (H O) O (le_n _)) O). Qed.

(** * Repairs *)

Example least_step_cost_of_a_queue : is_least_step_cost (without queue nowhere) (Some (-1)).
Proof. now apply (least_step_cost_sound _ _ second downhill downhill (Some (Build_tight_loop (-1) flat (Nat.eqb 0) O first))). Qed.

Example wrong_least_step_cost : ~ is_least_step_cost (without queue nowhere) (Some 0).
Proof. intros H. now apply (Qlt_irrefl 0), (H 0), least_step_cost_of_a_queue. Qed.

Example paying_more_is_not_optimal : ~ is_optimal shop second.
Proof. intros H. now apply (optimal_is_tight shop (proj1 cheap_is_optimal) first _ second O cheap_is_optimal H). Qed.

(** Tossing costs nothing and takes two steps on average, so at a step cost of 3 it ties with paying 3. *)
Definition toss_or_pay := without (small [coin; pay 3]) nowhere.

Example greatest_step_cost_of_a_toss : is_greatest_step_cost toss_or_pay (Some 3).
Proof. now apply (greatest_step_cost_sound _ _ first downhill flat _ (at_start 6)). Qed.

Example wrong_greatest_step_cost : ~ is_greatest_step_cost toss_or_pay None.
Proof.
  intros H. destruct (proj1 (H 4 eq_refl) I) as [[mu Hmu] Hsame].
  exact (proj2 (greatest_step_cost_of_a_toss 4 eq_refl) 3 mu eq_refl eq_refl Hmu (Hsame mu Hmu)).
Qed.

Lemma shop_costs_one x : has_best_value shop O x -> x == 1.
Proof.
  intros (Hrange & mu & Hcompetes & _ & Hhigh & Hbest). destruct (proj2 cheap_is_optimal O Hrange) as (Hfirst & _ & Hone & Hleast).
  apply Qle_antisym; [apply (lower_limit_le_upper _ _ _ (Hbest eq_refl _ Hfirst) Hone)|].
  apply (lower_limit_le_upper _ _ _ (Hleast eq_refl _ Hcompetes) Hhigh).
Qed.

Example wrong_best_value : ~ has_best_value shop O 2.
Proof. now intros H%shop_costs_one. Qed.

Example merging_a_free_wait : has_merged (small [wait; pay 1]) nowhere shop id flat.
Proof. now apply (merged_sound _ _ second downhill (at_start 1) _ (by_all_proper downhill) first downhill (at_start 1)). Qed.

Example wrong_offset : ~ has_merged shop nowhere shop id (at_start 1).
Proof.
  intros [_ H]. destruct (H O (le_S _ _ (le_n _)) eq_refl) as (x & y & Hx%shop_costs_one & Hy%shop_costs_one & E). simpl in E. lra.
Qed.
