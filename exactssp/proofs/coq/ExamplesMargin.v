(** The definitions of MeaningMargin.v are not vacuous: each is false of some small model, and true of one. *)

From ExactSSP Require Import MeaningMargin Rules Enclosure Values Examples.
From ExactSSP Require Import Loops Margin Ending LeastStepCost Optimality GreatestStepCost Merged.

Definition nothing : nat -> bool := fun _ => false.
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

Example least_step_cost_of_a_queue : is_least_step_cost (without queue nothing) (Some (-1)).
Proof. now apply (least_step_cost_sound _ _ second downhill downhill (Some (Build_tight_loop (-1) flat (Nat.eqb 0) O first))). Qed.

Example wrong_least_step_cost : ~ is_least_step_cost (without queue nothing) (Some 0).
Proof. intros H. now apply (Qlt_irrefl 0), (H 0), least_step_cost_of_a_queue. Qed.

Example paying_more_is_not_optimal : ~ is_optimal shop second.
Proof. intros H. now apply (optimal_is_tight shop (proj1 cheap_is_optimal) first _ second O cheap_is_optimal H). Qed.

(** Tossing costs nothing and takes two steps on average, so at a step cost of 3 it ties with paying 3. *)
Definition toss_or_pay := without (small [coin; pay 3]) nothing.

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
  apply Qle_antisym; [apply (limits_in_order _ _ _ (Hbest eq_refl _ Hfirst) Hone)|].
  apply (limits_in_order _ _ _ (Hleast eq_refl _ Hcompetes) Hhigh).
Qed.

Example wrong_best_value : ~ has_best_value shop O 2.
Proof. now intros H%shop_costs_one. Qed.

Example merging_a_free_wait : has_merged (small [wait; pay 1]) nothing shop id flat.
Proof. now apply (merged_sound _ _ second downhill (at_start 1) _ (by_all_proper downhill) first downhill (at_start 1)). Qed.

Example wrong_offset : ~ has_merged shop nothing shop id (at_start 1).
Proof.
  intros [_ H]. destruct (H O (le_S _ _ (le_n _)) eq_refl) as (x & y & Hx%shop_costs_one & Hy%shop_costs_one & E). simpl in E. lra.
Qed.
