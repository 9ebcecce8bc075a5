(** The claim improper_policies_diverge with the verdict false: an improper policy whose cost is +∞ nowhere. *)

From ExactSSP Require Import Rules Tables Chains Strategies.
From ExactSSP Require Export Classes.

Section Cheap.
  Variables (m : model) (classes : list class) (rank : nat -> nat).

  (** The classes' actions, and elsewhere one that lowers the rank. *)
  Definition cheap_policy (holders : nat -> list member) : policy :=
    fun i => match holders i with x :: _ => choice_of x | [] => first_passing m (lowers rank) i end.

  Definition cheap_class (mu : policy) (c : class) :=
    let entry := directory c in
    rules_of_class m c entry "cheap-gain" false ++
    [rule "cheap-rank" (forallb (fun i => mu i =? column entry choice_of O i)%nat (states_in c))].

  Definition check_cheap_classes :=
    let holders := holding m classes in
    let mu := cheap_policy holders in
    [rule "model-law" (model_law m); rule "cheap-gain" (0 <? length classes)%nat] ++ flat_map (cheap_class mu) classes ++
    [rule "cheap-rank" (every_taken m mu (fun i a => match holders i with [] => lowers rank i a | _ => true end))].

  Theorem cheap_classes_sound : accepted check_cheap_classes -> ~ improper_policies_diverge m.
  Proof.
    unfold check_cheap_classes. set (mu := cheap_policy _). intros [H [Hclasses Hrank]%accepted_app]%accepted_app.
    revert H Hrank. each_rule. intros (Hm%model_law_sound & Hsome & _) ([Hmu Hrank]%every_taken_holds & _) Hdiverge.
    assert (Hclass : forall c, In c classes -> accepted (rules_of_class m c (directory c) "cheap-gain" false) /\
                     forall i, In i (states_in c) -> mu i = column (directory c) choice_of O i).
    { intros c [? H]%(accepted_each _ _ _ Hclasses)%accepted_app. split; [easy|]. revert H. each_rule.
      rewrite forallb_forall. intros [H _] i Hi. now apply Nat.eqb_eq, H. }
    destruct (Hdiverge mu Hmu) as [x Hx].
    { assert (exists c, In c classes) as [c [Hc Hsame]%Hclass] by (destruct classes; simpl; easy || eauto).
      destruct (class_is_loop _ _ _ (directory_lists c) _ _ Hc) as [Hfirst Hloop].
      apply (closed_is_improper m mu Hm Hmu (fun i => In i (states_in c)) _ Hfirst). intros i Hi.
      destruct (Hloop i Hi). unfold taken, is_goal. rewrite Hsame by easy. split; [now destruct (actions m i) | easy]. }
    destruct (ranks_bound m mu (fun _ => true) (fun i => if holding m classes i then false else true) rank Hm Hmu) as (b & _ & Hb).
    - intros i _. destruct (holding m classes i) eqn:E; [easy|]. apply holding_sound in E as (c & [Hc Hsame]%Hclass & Hi).
      intros _. now apply (class_is_cheap _ _ _ (directory_lists c) _ _ mu Hc).
    - intros i G%Hrank _. now destruct (holding m classes i).
    - destruct (Hx (b + 1)) as [K HK]. specialize (HK K (le_n K)). specialize (Hb x K eq_refl). lra.
  Qed.
End Cheap.
