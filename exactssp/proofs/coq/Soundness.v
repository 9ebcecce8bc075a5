(** An accepted certificate means what Meaning.v says. *)

From Coq Require Import Bool Lia Lqa.
From ExactSSP Require Export Rules.
From ExactSSP Require Import Chains.

Lemma every_state_holds m test i : every_state m test = true -> is_goal m i = false -> test i = true.
Proof. intros H [Hi _]%inside_iff%filter_In. now apply (proj1 (forallb_forall _ _) H). Qed.

Lemma every_pair_holds m test i a : every_pair m test = true -> In a (actions m i) -> test i a = true.
Proof.
  intros H Ha. apply (every_state_holds _ _ i) in H; [now apply (proj1 (forallb_forall _ _) H)|].
  unfold is_goal. now destruct (actions m i).
Qed.

Lemma every_taken_holds m mu test : every_taken m mu test = true ->
  is_policy m mu /\ forall i, is_goal m i = false -> test i (taken m mu i) = true.
Proof.
  intros H. split; intros i G; pose proof (every_state_holds _ _ i H G) as Hi;
    cbv beta in Hi; rewrite G in Hi; now apply andb_true_iff in Hi as [?%Nat.ltb_lt ?].
Qed.

Lemma model_law_sound m : model_law m = true -> is_model m.
Proof.
  intros H i a Ha. apply (every_pair_holds _ _ i a) in H; [|easy].
  apply andb_true_iff in H as [Hpositive Hsum%Qeq_bool_iff]. split; [|easy]. intros o Ho.
  apply (proj1 (forallb_forall _ _) Hpositive), negb_true_iff in Ho.
  apply Qnot_le_lt. rewrite <- Qle_bool_iff. congruence.
Qed.

Lemma proper_rank_sound m mu rank : is_model m -> proper_rank m mu rank = true -> is_policy m mu /\ proper m mu.
Proof. intros Hm [Hmu H]%every_taken_holds. eauto using ranks_end. Qed.

Theorem all_proper_sound m rank : check_all_proper m rank = true -> assumption_holds m (fun _ => O).
Proof.
  intros [Hm%model_law_sound H]%andb_true_iff.
  assert (Hall : forall nu, is_policy m nu -> proper m nu).
  { intros nu Hnu. apply (ranks_end m nu Hm Hnu rank). intros i G. now apply (every_pair_holds m), row_is_action. }
  assert (Hfirst : is_policy m (fun _ => O)) by (intros i; unfold is_goal; destruct (actions m i); simpl; easy || lia).
  split; [easy|]. repeat split; auto. intros nu Hnu []. auto.
Qed.

(** The lowest level of a closed set is closed too, and its pairs are inner. *)
Theorem assumption_sound m mu rank level h tight_rank :
  check_assumption m mu rank level h tight_rank = true -> assumption_holds m mu.
Proof.
  unfold check_assumption. rewrite !andb_true_iff. intros [[[[Hm%model_law_sound Hrank] Hlevel] Hslack] Htight].
  destruct (proper_rank_sound m mu rank Hm Hrank). split; [easy|]. repeat split; try easy.
  intros nu Hnu (C & Hne & Hincl & Hclosed)%improper_has_closed_set; try easy.
  destruct (least_member level C Hne) as (x & Hx & Hleast). exists x.
  set (D := filter (fun i => level i <=? level x)%nat C).
  assert (HD : forall i, In i D <-> In i C /\ (level i <= level x)%nat)
    by (intros; unfold D; now rewrite filter_In, Nat.leb_le).
  assert (Hinner : forall test i, every_inner m level test = true -> In i D -> test i (taken m nu i) = true).
  { intros test i Htest [Hi Hlow]%HD.
    apply (every_pair_holds _ _ i (taken m nu i)) in Htest; [|now apply row_is_action, inside_iff, Hincl].
    cbv beta in Htest. destruct (lowers level i (taken m nu i)) eqn:L; [|easy].
    apply lowers_iff in L as (o & Ho & ?). specialize (Hleast _ (Hclosed i o Hi Ho)). lia. }
  apply (slacks_diverge m nu Hm Hnu D h tight_rank).
  - now intros i [?%Hincl _]%HD.
  - intros i o Hi Ho. pose proof (proj1 (forallb_forall _ _) (Hinner _ i Hlevel Hi) o Ho) as Hflat.
    apply Nat.leb_le in Hflat. apply HD in Hi as [Hi ?]. apply HD. split; [eauto | lia].
  - now apply HD.
  - intros i Hi. pose proof (Hinner _ i Hslack Hi) as Hsign. apply Qle_bool_iff in Hsign.
    destruct (orb_prop _ _ (Hinner _ i Htight Hi)) as [?%negb_true_iff%Qeq_bool_neq | ?]; [left; lra | now right].
Qed.

Lemma goal_value_sound m v i : goal_value m v = true -> is_goal m i = true -> rational v i == 0.
Proof.
  intros [Hlength%Nat.eqb_eq H]%andb_true_iff G. destruct (le_lt_dec (length m) i).
  - unfold rational. now rewrite nth_overflow by lia.
  - assert (Hi : In i (seq 0 (length m))) by (apply in_seq; lia).
    apply (proj1 (forallb_forall _ _) H) in Hi. rewrite G in Hi. now apply Qeq_bool_iff.
Qed.

Theorem values_sound m mu rank v : check_values m mu rank v = true -> has_values m mu (rational v).
Proof.
  unfold check_values. rewrite !andb_true_iff.
  intros [[[Hm%model_law_sound Hrank] Hgoal] [_ Hslack]%every_taken_holds].
  destruct (proper_rank_sound m mu rank Hm Hrank) as [Hmu Hproper]. split; [easy|]. repeat split; try easy.
  intros i eps Heps.
  assert (Hside : forall sign, eventually (fun k => sign * rational v i - eps <= sign * J m mu i k)).
  { intros sign. apply slacks_bound; eauto using goal_value_sound. intros j ->%Hslack%Qeq_bool_iff. lra. }
  destruct (Hside 1) as [K HK], (Hside (-1)) as [L HL]. exists (K + L)%nat. intros k Hk.
  specialize (HK k ltac:(lia)). specialize (HL k ltac:(lia)). apply Qabs_Qle_condition. lra.
Qed.

Theorem optimal_values_sound m mu rank v :
  check_optimal_values m mu rank v = true -> has_optimal_values m mu (rational v).
Proof.
  intros [Hvalues Hslack]%andb_true_iff. split; [eauto using values_sound|].
  unfold check_values in Hvalues. rewrite !andb_true_iff in Hvalues. destruct Hvalues as [[[Hm%model_law_sound _] Hgoal] _].
  intros nu Hnu Hproper i eps Heps.
  destruct (slacks_bound m nu Hm Hnu 1 (rational v)) with (i := i) (eps := eps) as [K HK]; eauto using goal_value_sound.
  - intros j G. apply (every_pair_holds _ _ j (taken m nu j)), Qle_bool_iff in Hslack; [lra | now apply row_is_action].
  - exists K. intros k Hk%HK. lra.
Qed.
