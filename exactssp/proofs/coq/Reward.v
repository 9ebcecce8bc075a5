(** The claim reward: the expected total up to a target. *)

From ExactSSP Require Import Rules Tables Chains Strategies Enclosure Doomed Unbounded.

(** If the model minimizes, these are the values of the model that stops at the target. *)
Definition check_least_reward m target mu side other lower upper rank descent classes :=
  rule "model-law" (model_law m) :: check_infinite_values (stopped m target) false mu side other lower upper rank descent classes.

Theorem least_reward_sound m target mu side other lower upper rank descent classes :
  accepted (check_least_reward m target mu side other lower upper rank descent classes) ->
  is_model m /\ has_bounds_or_infinities (stopped m target) false mu (where_is Gt side) (where_is Lt side) lower upper.
Proof. now intros [?%model_law_sound ?%infinite_values_sound]%andb_true_iff. Qed.

Lemma running_is_unfinished m mu k : forall past i, running m (always mu) past i k == unfinished m mu i k.
Proof.
  induction k as [|k IH]; intros past i; [easy|]. cbn [running unfinished]. unfold stage, taken. cbn [always weigh fold_right fst snd].
  rewrite Qplus_0_r, Qmult_1_l. induction (nth _ _ _) as [|o a IHa]; simpl; [|rewrite IHa, IH]; ring.
Qed.

Section Greatest.
  Variables (m : model) (mu : policy) (endless : nat -> bool) (lower upper : nat -> Q) (rank : nat -> nat).

  Definition sure_rules :=
    let every_finite test := every_pair m (fun i a => endless i || test i a) in
    [rule "goal-value" (goal_value m lower && goal_value m upper && every_state m (fun i => negb (endless i && is_goal m i)));
     rule "doomed" (every_taken m mu (stays_doomed endless rank));
     rule "reward-closed" (every_finite (fun _ => is_safe endless));
     rule "reward-rank" (every_finite (lowers rank));
     rule "bellman-slack" (every_finite (fun i a => Qle_bool 0 (slack 1 lower i a)));
     rule "bound-slack" (every_taken m mu (fun i a => endless i || Qle_bool (slack 1 upper i a) 0))].

  Lemma sure_rules_suffice : is_model m -> accepted sure_rules -> has_sure_bounds m mu endless lower upper.
  Proof.
    unfold sure_rules. each_rule. intros Hm ([[Hlower Hupper] Hgoals] & Hdoomed & Hclosed & Hrank & Hbellman & Hbound & _).
    pose proof (proj1 (every_taken_holds _ _ _ Hbound)) as Hmu. pose proof (always_is_strategy m mu Hmu) as Hown.
    split; [easy|]. split; [easy|]. intros i Hi. destruct (endless i) eqn:E.
    { destruct (doomed_keeps_running m _ Hm Hown endless rank) with (past := @nil (nat * nat * outcome)) (i := i) as (chance & ? & H);
        auto using always_uses; [|exists chance; split; [easy | intros k; now rewrite <- (running_is_unfinished m mu k [])]].
      intros j Hj%(every_state_holds _ _ _ Hgoals) D. rewrite D in Hj. now apply negb_true_iff. }
    assert (Hstays : forall sigma, is_strategy m sigma ->
                     uses m sigma (fun j a => endless j = false -> forall o, In o a -> endless (next o) = false)).
    { intros sigma Hsigma past j c G Hc%(any_uses _ _ _ Hsigma Hclosed past j c G) Ej o Ho. rewrite Ej in Hc.
      now apply negb_true_iff, (proj1 (forallb_forall _ _) Hc). }
    assert (Hends : forall sigma, is_strategy m sigma -> competes m 1 sigma i).
    { intros sigma Hsigma. apply (lowering_competes m sigma rank (fun j => endless j = false)); try easy. intros past j c G Hc Ej.
      split; [|now apply (Hstays sigma Hsigma past)]. apply (any_uses _ _ _ Hsigma Hrank past j c G) in Hc. now rewrite Ej in Hc. }
    assert (Hside : forall sigma sign v, is_strategy m sigma -> goal_value m v = true ->
                    uses m sigma (fun j a => endless j = false -> 0 <= sign * slack 1 v j a) ->
                    at_least (fun k => sign * total m 1 sigma [] i k) (sign * v i)).
    { intros sigma sign v Hsigma Hv Hslack.
      apply (slacks_bound_where m sigma Hm Hsigma (fun _ j => endless j = false) 1 sign v ltac:(lra) (goal_value_sound _ _ Hv)); auto.
      intros past j c Ej G Hc. split; [rewrite <- slack_is_excess; now apply (Hslack past) | now apply (Hstays sigma Hsigma past)]. }
    assert (Hbelow : forall sigma, is_strategy m sigma -> at_least (total m 1 sigma [] i) (lower i)).
    { intros sigma Hsigma eps Heps. destruct (Hside sigma 1 lower) with (eps := eps) as [K HK]; try easy; [|exists K; intros k Hk%HK; lra].
      intros past j c G Hc%(any_uses _ _ _ Hsigma Hbellman past j c G) Ej. rewrite Ej in Hc. apply Qle_bool_iff in Hc. lra. }
    split; [easy|]. split; [auto|]. split; [auto|]. split; [|intros _ sigma [? _]; auto].
    intros eps Heps. destruct (Hside (always mu) (-1) upper) with (eps := eps) as [K HK]; try easy; [|exists K; intros k Hk%HK; lra].
    intros past j c G Hc%(always_uses _ _ _ Hbound past j c G) Ej. rewrite Ej in Hc. apply Qle_bool_iff in Hc. lra.
  Qed.
End Greatest.

(** Rewards are negated, so the greatest total is the least cost, and the reward +∞ is the cost −∞. *)
Definition check_greatest_reward m target mu side other lower upper rank :=
  let ended := stopped m target in
  [rule "model-law" (model_law m && model_law ended); infinite_alike m side other;
   rule "reward-closed" (every_state m (fun i => negb (where_is Gt side i)))] ++
  sure_rules ended mu (where_is Lt side) lower upper rank.

Theorem greatest_reward_sound m target mu side other lower upper rank :
  accepted (check_greatest_reward m target mu side other lower upper rank) ->
  is_model m /\ has_sure_bounds (stopped m target) mu (where_is Lt side) lower upper.
Proof.
  intros [H Hrules]%accepted_app. revert H. each_rule. intros ([?%model_law_sound ?%model_law_sound] & _).
  eauto using sure_rules_suffice.
Qed.
