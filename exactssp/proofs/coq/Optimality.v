(** Optimal policies and slacks, in both directions. *)

From ExactSSP Require Import Rules Chains Strategies Unbounded Branches Loops.

Definition is_zero_at_goals m (v : nat -> Q) := forall i, (i < size m)%nat -> is_goal m i = true -> v i == 0.

Section Optimality.
  Variable m : model.
  Hypothesis Hm : is_model m.

  Lemma slacks_bound_below v sigma i : is_zero_at_goals m v -> uses m sigma (fun i a => 0 <= excess 1 v i a) ->
    (i < size m)%nat -> competes m 1 sigma i -> at_least (total m 1 sigma [] i) (v i).
  Proof.
    intros Hgoals Huses Hi Hc eps Heps.
    destruct (slacks_bound m sigma Hm (proj1 Hc) 1 1 v ltac:(lra) Hgoals) with (i := i) (eps := eps) as [K HK]; try easy.
    - intros past j c G H%(Huses past j c G). lra.
    - exists K. intros k Hk%HK. lra.
  Qed.

  Lemma policy_uses mu (P : nat -> action -> Prop) : (forall i, is_goal m i = false -> P i (taken m mu i)) -> uses m (always mu) P.
  Proof using. intros H past i c G [<- | []]. now apply H. Qed.

  Lemma values_by_slacks given mu v : is_zero_at_goals m v -> (forall i, (i < size m)%nat -> competes m 1 (always mu) i) ->
    (forall i, is_goal m i = false -> excess 1 v i (taken m mu i) == 0) ->
    (given = false -> forall i a, In a (actions m i) -> 0 <= excess 1 v i a) -> has_values m 1 given mu v.
  Proof.
    intros Hgoals Hcompetes Htight Hall. split; [easy|]. intros i Hi. specialize (Hcompetes i Hi). split; [easy|]. split; [|split].
    - apply slacks_bound_below; try easy. apply policy_uses. intros j G%Htight. lra.
    - intros eps Heps.
      destruct (slacks_bound m _ Hm (proj1 Hcompetes) 1 (-1) v ltac:(lra) Hgoals) with (i := i) (eps := eps) as [K HK]; try easy.
      + apply policy_uses. intros j G%Htight. lra.
      + exists K. intros k Hk%HK. lra.
    - intros E sigma Hsigma. apply slacks_bound_below; try easy. intros past j c G Hc. now apply Hall, nth_In, (proj1 Hsigma past j G).
  Qed.

  (** To take an action once and then follow a policy costs the policy's value, plus the action's slack. *)
  Lemma one_step_ahead given mu v i a s : has_values m 1 given mu v -> In a (actions m i) ->
    (forall k, s (S k) == expect a (fun o => cost o + J m mu (next o) k)) ->
    at_least s (v i + excess 1 v i a) /\ at_most s (v i + excess 1 v i a).
  Proof.
    intros [_ Hv] [Hlaw Hrange]%Hm Hs.
    enough (H : forall eps, 0 < eps -> eventually (fun k => - eps <= s k - (v i + excess 1 v i a) <= eps))
      by (split; intros eps [K HK]%H; exists K; intros k Hk%HK; lra).
    intros eps Heps. assert (eventually (fun k => forall o, In o a -> - eps <= J m mu (next o) k - v (next o) <= eps)) as [K HK].
    { clear Hlaw Hs. induction a as [|o a IH]; [now exists O|]. destruct IH as [K HK]; [intros; apply Hrange; now right|].
      destruct (Hv _ (Hrange o (or_introl eq_refl))) as (_ & Hlow & Hhigh & _), (Hlow eps Heps) as [L HL], (Hhigh eps Heps) as [M HM].
      exists (K + L + M)%nat. intros k Hk x [<- | Hx]; [|apply HK; [lia | easy]].
      specialize (HL k ltac:(lia)). specialize (HM k ltac:(lia)). rewrite total_is_J in HL, HM. lra. }
    exists (S K). intros [|k] Hk; [lia|]. specialize (HK k ltac:(lia)). rewrite Hs. unfold excess.
    set (f := fun o => cost o + J m mu (next o) k). set (g := fun o => cost o + 1 * v (next o)).
    assert (1 * expect a f + 0 * expect a f + - eps <= 1 * expect a g /\ 1 * expect a g + 0 * expect a g + - eps <= 1 * expect a f);
      [|lra]. split; apply expect_keeps; try easy; intros o Ho%HK; unfold f, g; lra.
  Qed.

  Lemma optimal_is_policy mu : is_optimal m mu -> is_policy m mu.
  Proof using.
    intros (v & _ & H) i G. destruct (H i (in_range m i G)) as ([Hmu _] & _). apply (proj2 (Hmu [] i G) (1, mu i)). now left.
  Qed.

  (** Every optimal policy attains the optimal values, so it has no positive slack under them. *)
  Lemma optimal_is_tight pi v mu i : has_values m 1 false pi v -> is_optimal m mu -> is_goal m i = false ->
    excess 1 v i (taken m mu i) <= 0.
  Proof.
    intros [_ Hv] Hoptimal G. pose proof (optimal_is_policy mu Hoptimal) as Hmu. destruct Hoptimal as (w & _ & Hw).
    assert (Hsame : has_values m 1 true mu v).
    { split; [easy|]. intros j Hj. destruct (Hv j Hj) as (Hpi & _ & Hhigh & Hbest), (Hw j Hj) as (Hc & _ & Hown & Hrival).
      pose proof (lower_limit_le_upper _ _ _ (Hrival eq_refl _ Hpi) Hhigh). split; [easy|]. split; [now apply Hbest|]. split; [|easy].
      intros eps [K HK]%Hown. exists K. intros k Hk%HK. lra. }
    destruct (one_step_ahead true mu v i _ (total m 1 (always mu) [] i) Hsame (row_is_action m mu Hmu i G)) as [Hlow _].
    { intros k. apply total_is_J. }
    destruct (proj2 Hsame i (in_range m i G)) as (_ & _ & Hhigh & _). pose proof (lower_limit_le_upper _ _ _ Hlow Hhigh). lra.
  Qed.

  (** An optimal value is at most the cost of taking any action, and then a policy that lowers a rank. *)
  Lemma optimal_beats_detour mu w pi rank v i a : has_values m 1 false mu w -> has_values m 1 true pi v -> is_policy m pi ->
    (forall i, is_goal m i = false -> lowers rank i (taken m pi i) = true) -> In a (actions m i) -> w i <= v i + excess 1 v i a.
  Proof.
    intros [_ Hw] Hv Hpi Hrank Ha. destruct (In_nth _ _ [] Ha) as (u & Hu & Eu).
    set (nu := fun j => if j =? i then u else pi j).
    assert (Hnu : is_policy m nu) by (intros j G; unfold nu; destruct (Nat.eqb_spec j i) as [-> |]; auto).
    destruct (Hw i (in_range m i (has_action m i a Ha))) as (_ & _ & _ & Hbest).
    apply (lower_limit_le_upper (total m 1 (switch nu pi 1) [] i)).
    - apply Hbest; [easy|]. apply (switch_competes m nu pi (fun _ => true) rank); auto.
    - apply (one_step_ahead true pi v i a _ Hv Ha). intros k. cbn [total]. rewrite switch_stage. simpl (if _ <? _ then _ else _).
      replace (taken m nu i) with a by (unfold taken, nu; now rewrite Nat.eqb_refl).
      apply expect_same. intros o _. rewrite switched_total by easy. ring.
  Qed.
End Optimality.
