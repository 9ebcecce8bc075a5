(** The claim improper_policies_diverge, part (ii) of Assumption 1.1, with the verdict true. *)

From ExactSSP Require Import Rules Chains AllProper ProperExists.

(** Every class among the states of [scope] has positive gain. *)
Definition costly_classes m (scope : nat -> bool) level h rank :=
  let every_inner test := every_pair m (fun i a => if negb (scope i) || lowers level i a then true else test i a) in
  [rule "level" (every_inner (fun i => forallb (fun o => level (next o) <=? level i)%nat));
   rule "potential-slack" (every_inner (fun i a => Qle_bool 0 (slack 1 h i a)));
   rule "potential-rank" (every_inner (fun i a => if lowers rank i a then true else negb (Qeq_bool (slack 1 h i a) 0)))].

Definition keeps_level (level : nat -> nat) (i : nat) (a : action) : bool :=
  lowers level i a || forallb (fun o => level (next o) <=? level i)%nat a.

(** The lowest level of a closed set is closed too, and its pairs are inner. *)
Lemma lowest_level_is_closed m mu level C : C <> [] -> closed m mu C ->
  (forall i, In i C -> keeps_level level i (taken m mu i) = true) ->
  exists x D, In x D /\ incl D C /\ closed m mu D /\ forall i, In i D -> lowers level i (taken m mu i) = false.
Proof.
  intros Hne Hclosed Hlevel.
  destruct (least_member level C Hne) as (x & Hx & Hleast). set (D := filter (fun i => level i <=? level x)%nat C).
  assert (HD : forall i, In i D <-> In i C /\ (level i <= level x)%nat) by (intros; unfold D; now rewrite filter_In, Nat.leb_le).
  assert (Hinner : forall i, In i D -> lowers level i (taken m mu i) = false).
  { intros i [Hi ?]%HD. apply not_true_iff_false. intros (o & Ho & ?)%lowers_iff. specialize (Hleast _ (Hclosed i o Hi Ho)). lia. }
  exists x, D. split; [now apply HD|]. split; [now intros i [? _]%HD|]. split; [|easy].
  intros i o Hi Ho. specialize (Hinner i Hi). apply HD in Hi as [Hi ?]. apply HD. split; [eauto|].
  apply Hlevel in Hi. unfold keeps_level in Hi. rewrite Hinner in Hi.
  apply (proj1 (forallb_forall _ _) Hi), Nat.leb_le in Ho. lia.
Qed.

Lemma closed_set_diverges m scope level h rank mu C : accepted (costly_classes m scope level h rank) ->
  is_model m -> is_policy m mu -> C <> [] -> incl C (filter scope (inside m)) -> closed m mu C ->
  exists i, tends_to_infinity (J m mu i).
Proof.
  unfold costly_classes. each_rule. intros (Hlevel & Hslack & Htight & _) Hm Hmu Hne Hincl Hclosed.
  assert (Hinner : forall test i,
    every_pair m (fun i a => if negb (scope i) || lowers level i a then true else test i a) = true ->
    In i C -> lowers level i (taken m mu i) = false -> test i (taken m mu i) = true).
  { intros test i Htest [G%inside_iff Hscope]%Hincl%filter_In L.
    apply (every_pair_holds _ _ i (taken m mu i)) in Htest; [|now apply row_is_action].
    cbv beta in Htest. now rewrite Hscope, L in Htest. }
  destruct (lowest_level_is_closed m mu level C Hne Hclosed) as (x & D & Hx & HD & HDclosed & Hlow).
  { intros i Hi. unfold keeps_level. destruct lowers eqn:L; [easy | exact (Hinner _ i Hlevel Hi L)]. }
  exists x. enough (H : tends_to_infinity (fun k => 1 * J m mu x k))
    by (intros bound; destruct (H bound) as [K HK]; exists K; intros k Hk%HK; lra).
  apply (slacks_diverge m mu Hm Hmu 1 D h rank); [| easy | easy |].
  - now intros i [? _]%HD%Hincl%filter_In.
  - intros i Hi. pose proof (Hinner _ i Hslack (HD i Hi) (Hlow i Hi)) as Hsign.
    pose proof (Hinner _ i Htight (HD i Hi) (Hlow i Hi)) as Hrank.
    apply Qle_bool_iff in Hsign. cbv beta in Hrank. rewrite <- slack_is_excess.
    destruct (lowers rank i _); [right; split; [lra | easy] | left]. apply negb_true_iff, Qeq_bool_neq in Hrank. lra.
Qed.

Definition check_divergence m level h rank := rule "model-law" (model_law m) :: costly_classes m (fun _ => true) level h rank.

Theorem divergence_sound m level h rank : accepted (check_divergence m level h rank) -> improper_policies_diverge m.
Proof.
  intros [Hm%model_law_sound H]%andb_true_iff mu Hmu (C & Hne & Hincl & Hclosed)%improper_has_closed_set; try easy.
  apply (closed_set_diverges _ _ _ _ _ mu C H); try easy. intros i Hi%Hincl. now apply filter_In.
Qed.

Definition check_costly_trap m trap member level h rank := check_trap m trap member ++ costly_classes m trap level h rank.

Theorem costly_trap_sound m trap member level h rank :
  accepted (check_costly_trap m trap member level h rank) -> improper_policies_diverge m.
Proof.
  intros (Hm%model_law_sound & (Hset & (Hstays & H)%andb_true_iff)%andb_true_iff)%andb_true_iff mu Hmu _.
  destruct (staying_set_is_closed m mu trap member) as [Hin Hclosed]; try easy.
  - intros i G. now apply (every_pair_holds m), row_is_action.
  - apply (closed_set_diverges _ _ _ _ _ mu (filter trap (inside m)) H); try easy. intros E. now rewrite E in Hin.
Qed.

Definition check_assumption m mu rank level h tight_rank := check_proper m mu rank ++ check_divergence m level h tight_rank.

Theorem assumption_sound m mu rank level h tight_rank :
  accepted (check_assumption m mu rank level h tight_rank) -> assumption_holds m.
Proof.
  unfold accepted, check_assumption. rewrite forallb_app.
  now intros [[]%proper_sound ?%divergence_sound]%andb_true_iff.
Qed.
