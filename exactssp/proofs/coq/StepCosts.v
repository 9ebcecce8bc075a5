(** What both step costs of a repair share: the model without some states, and the model with a step cost. *)

From ExactSSP Require Import Rules Chains Doomed Branches Loops.

(** * Leaving states out

    The rules go through the whole model and pass over what is left out, so that actions keep their positions. *)

Section Kept.
  Variables (m : model) (left_out : nat -> bool).
  Notation kept := (without m left_out).

  Definition is_kept i a := negb (left_out i) && is_safe left_out a.
  Definition every_kept test := every_pair m (fun i a => negb (is_kept i a) || test i a).
  Definition every_kept_taken mu test := every_taken m mu (fun i a => left_out i || test i a).

  Definition kept_rules mu rank :=
    [rule "model-law" (model_law m);
     rule "policy-safe" (every_kept_taken mu (fun _ => is_safe left_out));
     rule "policy-rank" (every_kept_taken mu (lowers rank))].

  Lemma kept_actions i a : In a (actions kept i) <-> In a (actions m i) /\ is_kept i a = true.
  Proof. unfold actions, is_kept. simpl. destruct (_ <? _)%nat, (left_out i); try easy. apply filter_In. Qed.

  Lemma kept_is_model : is_model m -> is_model kept.
  Proof. intros Hm i a [Ha _]%kept_actions. exact (Hm i a Ha). Qed.

  Lemma every_kept_holds test i a : every_kept test = true -> In a (actions kept i) -> test i a = true.
  Proof. intros H [Ha K]%kept_actions. apply (every_pair_holds _ _ i a) in H; [|easy]. cbv beta in H. now rewrite K in H. Qed.

  Lemma every_kept_taken_holds mu test i : every_kept_taken mu test = true -> is_goal kept i = false -> test i (taken m mu i) = true.
  Proof.
    intros [_ H]%every_taken_holds G. destruct (some_action _ _ G) as (a & [Ha%has_action [L%negb_true_iff _]%andb_true_iff]%kept_actions).
    specialize (H i Ha). now rewrite L in H.
  Qed.

  (** The policy, with the positions that its actions have among those that are kept. *)
  Lemma kept_policy mu rank : accepted (kept_rules mu rank) ->
    is_model kept /\ (forall i, is_goal kept i = left_out i || is_goal m i) /\
    exists pi, is_policy kept pi /\ forall i, is_goal kept i = false ->
    taken kept pi i = taken m mu i /\ lowers rank i (taken kept pi i) = true.
  Proof.
    unfold kept_rules. each_rule. intros (Hm%model_law_sound & [Hmu Hsafe]%every_taken_holds & Hrank & _).
    assert (Hin : forall i, left_out i || is_goal m i = false -> In (taken m mu i) (actions kept i)).
    { intros i [L G]%orb_false_iff. apply kept_actions. split; [now apply row_is_action|].
      specialize (Hsafe i G). unfold is_kept. now rewrite L in *. }
    assert (Hgoals : forall i, is_goal kept i = left_out i || is_goal m i).
    { intros i. destruct (_ || _) eqn:E; [|now apply Hin, has_action in E]. apply not_false_iff_true.
      intros (a & [Ha%has_action [L%negb_true_iff _]%andb_true_iff]%kept_actions)%some_action. now rewrite L, Ha in E. }
    split; [now apply kept_is_model|]. split; [easy|].
    destruct (policy_taking kept (taken m mu)) as (pi & Hpi & E); [intros i; rewrite Hgoals; apply Hin|].
    exists pi. split; [easy|]. intros i G. rewrite (E i G). split; [easy | now apply (every_kept_taken_holds mu (lowers rank))].
  Qed.
End Kept.

(** * Charging for steps *)

Lemma charge_expectation c a f : expect (charge c a) f = expect a (fun o => f (to (next o) (probability o) (cost o + c))).
Proof. induction a as [|o a IH]; simpl; [|rewrite IH]; easy. Qed.

Lemma charge_excess c h i a : is_law a -> excess 1 h i (charge c a) == excess 1 h i a + c.
Proof.
  intros [_ Hsum]. unfold excess. rewrite charge_expectation. cbn [cost next].
  rewrite (expect_same _ _ (fun o => cost o + 1 * h (next o) + c * 1)), expect_plus, Hsum by (intros; ring). ring.
Qed.

Lemma charge_lowers c rank i a : lowers rank i (charge c a) = lowers rank i a.
Proof. induction a as [|o a IH]; simpl; [|rewrite IH]; easy. Qed.

Lemma charge_successors c a (P : nat -> Prop) : (forall o, In o a -> P (next o)) -> forall o, In o (charge c a) -> P (next o).
Proof. now intros H ? (o & <- & ?%H)%in_map_iff. Qed.

Section Charged.
  Variables (m : model) (c : Q).
  Notation charged := (with_step_cost m c).

  Lemma charged_actions i : actions charged i = map (charge c) (actions m i).
  Proof. unfold actions. simpl. now destruct (_ <? _)%nat. Qed.

  Lemma charged_goal i : is_goal charged i = is_goal m i.
  Proof. unfold is_goal. rewrite charged_actions. now destruct (actions m i). Qed.

  Lemma charged_taken mu i : taken charged mu i = charge c (taken m mu i).
  Proof. unfold taken. rewrite charged_actions. exact (map_nth (charge c) _ [] _). Qed.

  Lemma charged_policy mu : is_policy charged mu <-> is_policy m mu.
  Proof. split; intros H i; specialize (H i); now rewrite charged_goal, charged_actions, map_length in *. Qed.

  Lemma charged_is_model : is_model m -> is_model charged.
  Proof.
    intros Hm i b. rewrite charged_actions. intros (a & <- & [[Hpositive Hsum] Hrange]%Hm)%in_map_iff.
    split; [split; [|now rewrite charge_expectation]|]; intros ? (o & <- & Ho)%in_map_iff; simpl; auto.
  Qed.

  Lemma charged_proper mu : proper m mu -> proper charged mu.
  Proof.
    assert (E : forall k i, unfinished charged mu i k == unfinished m mu i k).
    { induction k as [|k IH]; intros i; cbn [unfinished]; [now rewrite charged_goal|].
      rewrite charged_taken, charge_expectation. apply expect_same. intros. apply IH. }
    intros H i eps [K HK]%(H i). exists K. intros k. rewrite E. apply HK.
  Qed.

  Lemma charged_time mu k : forall past other i, time charged (always mu) past i k == time m (always mu) other i k.
  Proof.
    induction k as [|k IH]; intros past other i; [easy|]. cbn [time]. unfold stage. cbn [always weigh fold_right fst snd].
    fold (taken charged mu i) (taken m mu i). rewrite charged_taken, charge_expectation.
    apply Qplus_inj_r, Qmult_inj_l, expect_same; [easy|]. intros. apply Qplus_inj_l, IH.
  Qed.
End Charged.
