(** The least step cost of a repair: Assumption 1.1 holds just for those above it. *)

From ExactSSP Require Import Rules Chains AllProper Divergence Loops StepCosts.

(** A step cost, a potential, and a closed set with a test of membership, one of its members and its actions. *)
Record tight_loop :=
  { step_cost : Q; tight_potential : nat -> Q; tight_states : nat -> bool; tight_member : nat; tight_actions : policy }.

Definition tight_rules m left_out level (least : tight_loop) :=
  let (c, h, loop, member, nu) := least in
  [rule "step-cost-enough" (every_kept m left_out (fun i a => lowers level i a || Qle_bool (- c) (slack 1 h i a)));
   rule "no-goal" (no_goal m loop member);
   rule "loop-closed" (every_taken m nu (stays loop));
   rule "step-cost-needed" (every_taken m nu (fun i a =>
     negb (loop i) || is_kept left_out i a && negb (lowers level i a) && Qeq_bool (slack 1 h i a) (- c)))].

(** Without a loop, the least step cost is −∞. *)
Definition check_least_step_cost m left_out mu rank level (least : option tight_loop) :=
  kept_rules m left_out mu rank ++ rule "level" (every_kept m left_out (keeps_level level)) ::
  match least with
  | Some least => tight_rules m left_out level least
  | None => [rule "step-cost-enough" (every_kept m left_out (lowers level))]
  end.

Lemma step_cost_is_enough m c level h : is_model m -> proper_policy_exists m ->
  (forall i a, In a (actions m i) -> keeps_level level i a = true /\ (lowers level i a = false -> 0 < excess 1 h i a + c)) ->
  assumption_holds (with_step_cost m c).
Proof.
  intros Hm (pi & Hpi & Hproper) H. pose proof (charged_is_model m c Hm) as Hcharged. split; [easy|].
  split; [exists pi; split; [now apply charged_policy | now apply charged_proper]|].
  intros mu Hmu Himproper. pose proof (proj1 (charged_policy m c mu) Hmu) as Hplain.
  destruct (improper_has_inner_set m mu level Hm Hplain) as (x & D & Hx & Hincl & Hclosed & Hinner).
  { now intros ?%(charged_proper m c). }
  { intros i G. now apply H, row_is_action. }
  exists x. apply (positive_slacks_diverge _ mu D h x Hcharged Hmu); [| |easy|].
  - intros i G%Hincl%inside_iff. apply inside_iff. now rewrite charged_goal.
  - intros i o Hi. rewrite charged_taken. apply (charge_successors c _ (fun j => In j D)). eauto.
  - intros i Hi. pose proof (proj1 (inside_iff _ _) (Hincl i Hi)) as G.
    rewrite charged_taken, charge_excess by now apply row_is_law. apply H; [now apply row_is_action | auto].
Qed.

(** The loop, completed by a policy that lowers a rank, is improper and costs +∞ from nowhere. *)
Lemma step_cost_is_needed m c pi rank (loop : nat -> bool) member h (row : nat -> action) :
  is_model m -> is_policy m pi -> (forall i, is_goal m i = false -> lowers rank i (taken m pi i) = true) ->
  (member < size m)%nat -> loop member = true ->
  (forall i, (i < size m)%nat -> loop i = true ->
     In (row i) (actions m i) /\ excess 1 h i (row i) + c <= 0 /\ forall o, In o (row i) -> loop (next o) = true) ->
  ~ improper_policies_diverge (with_step_cost m c).
Proof.
  intros Hm Hpi Hrank Hrange Hmember Hloop Hdiverges. pose proof (charged_is_model m c Hm) as Hcharged.
  destruct (policy_taking m (fun i => if loop i then row i else taken m pi i)) as (mu & Hmu%(charged_policy m c) & E).
  { intros i G. destruct (loop i) eqn:L; [now apply Hloop; [apply in_range|] | now apply row_is_action]. }
  set (C := fun i => loop i = true /\ is_goal (with_step_cost m c) i = false).
  assert (HC : forall i, (i < size m)%nat -> loop i = true -> C i).
  { intros i Hi L. split; [easy|]. rewrite charged_goal. now apply (has_action m i (row i)), Hloop. }
  assert (Hstays : forall i, C i -> excess 1 h i (taken (with_step_cost m c) mu i) <= 0 /\
                                    forall o, In o (taken (with_step_cost m c) mu i) -> C (next o)).
  { intros i [L G]. rewrite charged_goal in G. rewrite charged_taken, (E i G), L.
    destruct (Hloop i (in_range m i G) L) as ([Hlaw Hnext]%Hm & Hslack & Hclosed).
    split; [now rewrite charge_excess | apply charge_successors; auto]. }
  destruct (Hdiverges mu Hmu) as [x Hx].
  { apply (closed_is_improper _ mu Hcharged Hmu C member); [auto|]. intros i Hi. split; [apply Hi | now apply Hstays]. }
  apply (cheap_loop_is_bounded _ mu loop h rank x Hcharged Hmu); [|easy]. intros i G.
  destruct (loop i) eqn:L; [now apply Hstays|]. rewrite charged_goal in G. rewrite charged_taken, charge_lowers, (E i G), L. auto.
Qed.

Theorem least_step_cost_sound m left_out mu rank level least :
  accepted (check_least_step_cost m left_out mu rank level least) ->
  is_least_step_cost (without m left_out) (option_map step_cost least).
Proof.
  unfold accepted, check_least_step_cost. rewrite forallb_app.
  intros [(Hm & _ & pi & Hpi & Hrank)%kept_policy [Hlevel H]%andb_true_iff]%andb_true_iff c.
  assert (Hexists : proper_policy_exists (without m left_out))
    by (exists pi; split; [easy | apply (ranks_end _ pi Hm Hpi rank), Hrank]).
  pose proof (fun i a => every_kept_holds _ _ _ i a Hlevel) as Hflat.
  destruct least as [[least h loop member nu]|]; revert H; unfold tight_rules; each_rule; simpl is_above.
  - intros (Henough & Hloop & [Hnu Hstays]%every_taken_holds & [_ Hneeded]%every_taken_holds & _). split.
    + intros (_ & _ & Hdiverges). apply Qnot_le_lt. intros Hc.
      apply andb_true_iff in Hloop as [[Hrange%Nat.ltb_lt Hmember]%andb_true_iff Hgoals].
      revert Hdiverges. apply (step_cost_is_needed _ c pi rank loop member h (taken m nu)); try easy; [apply Hrank|].
      intros i G%(every_state_holds m _ _ Hgoals) L. rewrite L in G. apply negb_true_iff in G.
      specialize (Hstays i G). specialize (Hneeded i G). unfold stays in Hstays. rewrite L in Hstays, Hneeded.
      apply andb_true_iff in Hneeded as [[K _]%andb_true_iff Hslack%Qeq_bool_iff]. rewrite slack_is_excess in Hslack.
      split; [apply kept_actions; auto using row_is_action|]. split; [lra | exact (proj1 (forallb_forall _ _) Hstays)].
    + intros Hc. apply (step_cost_is_enough _ c level h Hm Hexists). intros i a Ha. split; [auto|]. intros Hinner.
      apply (every_kept_holds _ _ _ i a Henough) in Ha. rewrite Hinner in Ha. apply Qle_bool_iff in Ha.
      rewrite slack_is_excess in Ha. lra.
  - intros [Hall _]. split; [easy|]. intros _. apply (step_cost_is_enough _ c level (fun _ => 0) Hm Hexists).
    intros i a Ha. split; [auto|]. now rewrite (every_kept_holds _ _ _ i a Hall Ha).
Qed.
