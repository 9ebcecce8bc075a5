(** Sets of states that are given by a test, and when a policy stays in them. *)

From ExactSSP Require Import Rules Chains Fading.

Definition all_next (test : nat -> bool) (a : action) : bool := forallb (fun o => test (next o)) a.

Lemma all_next_holds test a o : all_next test a = true -> In o a -> test (next o) = true.
Proof. intros H. apply (proj1 (forallb_forall _ _) H). Qed.

Definition states_where m (test : nat -> bool) : list nat := filter test (seq 0 (size m)).

Lemma states_where_iff m test i : In i (states_where m test) <-> (i < size m)%nat /\ test i = true.
Proof. unfold states_where. rewrite filter_In, in_seq. intuition lia. Qed.

Lemma next_in_range m mu : is_model m -> is_policy m mu -> forall i o, In o (taken m mu i) -> (next o < size m)%nat.
Proof.
  intros Hm Hmu i o Ho. now apply (Hm i (taken m mu i)); [apply (row_is_action m mu Hmu), (outcome_is_no_goal m mu i o)|].
Qed.

Lemma closed_where m mu : is_model m -> is_policy m mu -> forall test,
  (forall i o, is_goal m i = false -> test i = true -> In o (taken m mu i) -> test (next o) = true) ->
  closed m mu (states_where m test).
Proof.
  intros Hm Hmu test H i o [_ Hi]%states_where_iff Ho. apply states_where_iff. eauto using next_in_range, outcome_is_no_goal.
Qed.
