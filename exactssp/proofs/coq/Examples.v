(** The definitions of Meaning.v are not vacuous: each is false of some small model. *)

From ExactSSP Require Import Rules Chains Strategies AllProper ProperExists Enclosure Values Reach Counter Unbounded Reward Horizon.

(** State 0 has these actions, and state 1 is the goal. *)
Definition small (choices : list action) : model := {| size := 2; listed := fun i => nth i [choices] [] |}.
Definition wait : action := [to 0 1 0].
Definition pay (price : Q) : action := [to 1 1 price].
Definition at_start (x : Q) (i : nat) : Q := match i with O => x | _ => 0 end.
Definition first : policy := fun _ => O.
Definition second : policy := fun _ => 1%nat.
Definition downhill (i : nat) : nat := (1 - i)%nat.

Example half_a_law : ~ is_model (small [[to 1 (1 # 2) 0]]).
Proof. intros H. now destruct (H O _ (or_introl eq_refl)) as [[_ ?] _]. Qed.

Example successor_out_of_range : ~ is_model (small [[to 2 1 0]]).
Proof. intros H. pose proof (proj2 (H O _ (or_introl eq_refl)) _ (or_introl eq_refl)). simpl in *. lia. Qed.

Example action_out_of_range : ~ is_policy (small [wait]) second.
Proof. intros H. specialize (H O eq_refl). cbv in H. lia. Qed.

Example lottery_without_tickets : ~ is_strategy (small [wait]) (fun _ _ => []).
Proof. intros H. now destruct (H [] O eq_refl). Qed.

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

Lemma limits_in_order s x y : at_least s x -> at_most s y -> x <= y.
Proof.
  intros Hx Hy. apply Qnot_lt_le. intros H.
  destruct (Hx ((x - y) * (1 # 3))) as [K HK], (Hy ((x - y) * (1 # 3))) as [L HL]; try lra.
  specialize (HK (K + L)%nat ltac:(lia)). specialize (HL (K + L)%nat ltac:(lia)). lra.
Qed.

Definition shop := small [pay 1; pay 2].

Example cheap_is_optimal : has_values shop 1 false first (at_start 1).
Proof. now apply (values_sound _ (by_rank downhill)). Qed.

Example wrong_value : ~ has_values shop 1 true first (at_start 2).
Proof.
  intros [_ H]. destruct (H O (le_S _ _ (le_n _))) as (_ & Hlow & _).
  destruct (proj2 cheap_is_optimal O (le_S _ _ (le_n _))) as (_ & _ & Hhigh & _).
  now apply (limits_in_order _ _ _ Hlow Hhigh).
Qed.

Example dear_is_not_optimal : has_values shop 1 true second (at_start 2) /\ ~ has_values shop 1 false second (at_start 2).
Proof.
  split; [now apply (values_sound _ (by_rank downhill))|]. intros [_ H].
  destruct (H O (le_S _ _ (le_n _))) as (_ & _ & _ & Hbest).
  destruct (proj2 cheap_is_optimal O (le_S _ _ (le_n _))) as (Hcompetes & _ & Hhigh & _).
  now apply (limits_in_order _ _ _ (Hbest eq_refl _ Hcompetes) Hhigh).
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
  now apply (limits_in_order _ _ _ (Hbest eq_refl _ Hcompetes) Hhigh).
Qed.

Example waiting_is_not_likeliest :
  ~ has_reach (small [wait; pay 1]) true (Nat.eqb 1) (fun _ => false) first (fun i => 1 - at_start 1 i) (fun i => 1 - at_start 1 i).
Proof.
  intros (_ & _ & H). destruct (H O (le_S _ _ (le_n _))) as (_ & _ & Hbest).
  destruct (reach_sound (small [wait; pay 1]) true (Nat.eqb 1) (fun _ => false) second downhill (fun _ => 1) (fun _ => 1) eq_refl)
    as (_ & Hsecond & Hsure).
  destruct (Hsure O (le_S _ _ (le_n _))) as (Hlow & _). now apply (limits_in_order _ _ _ Hlow (Hbest _ Hsecond)).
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
  now apply (limits_in_order _ _ _ Hlow (Hbest _ (always_is_strategy _ _ (first_actions_are_policy _)))).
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

Example dear_is_not_the_least_total : has_total_of shop 1 true (at_start 2) (at_start 2) /\ ~ has_total_of shop 1 false (at_start 2) (at_start 2).
Proof.
  split; [now apply (total_of_sound _ _ _ None)|]. intros (_ & H & _).
  now apply (H _ (always_is_strategy _ _ (first_actions_are_policy _)) O (le_S _ _ (le_n _))).
Qed.
