(** The classes of the claim policy_total: the rules from no-goal to total-centred. *)

From ExactSSP Require Import Rules Chains Sums Fading Mixing StateSets.

(** The states and shares are listed by place. The other fields are hints about a state: its place, and the length of a
    path to the first state. *)
Record phased_class :=
  { class_size : nat; class_state : nat -> nat; class_share : nat -> Q; place_in : nat -> nat; depth_in : nat -> Z }.

Section OneClass.
  Variables (m : model) (mu : policy) (c : phased_class).
  Notation row := (taken m mu).
  Notation state := (class_state c).

  Definition is_listed_in (i : nat) : bool :=
    if (place_in c i <? class_size c)%nat then (state (place_in c i) =? i)%nat else false.
  Definition every_place := every_below (class_size c).

  Definition has_no_goal := (0 <? class_size c)%nat && every_place (fun p => negb (is_goal m (state p))).
  Definition is_never_left := every_place (fun p => all_next is_listed_in (row (state p))).
  Definition is_connected := every_place (fun p =>
    (p =? 0)%nat ||
    existsb (fun o => (place_in c (next o) <? p)%nat && (detour (depth_in c) (state p) o =? 0)%Z) (row (state p))).
  Definition is_distribution :=
    every_place (fun p => is_less 0 (class_share c p)) && Qeq_bool (add_below (class_size c) (class_share c) 0) 1.

  Definition cancel_over_places (weights : nat -> lottery) :=
    cancels (class_size c) id (flat_map weights (seq 0 (class_size c))).

  (** What leaves this place in one stage, and at which places it arrives. *)
  Definition flows_from (p : nat) : lottery :=
    (- class_share c p, p) :: map (fun o => (class_share c p * probability o, place_in c (next o))) (row (state p)).
  Definition is_invariant := cancel_over_places flows_from.

  Definition is_centred (f : nat -> Q) :=
    let period := class_period m mu (class_size c) state (depth_in c) in
    (0 <? period)%Z &&
      cancel_over_places (fun p => [(class_share c p * f (state p), Z.to_nat (depth_in c (state p) mod period))]).

  Lemma is_listed_in_holds i : is_listed_in i = true -> (place_in c i < class_size c)%nat /\ i = state (place_in c i).
  Proof.
    unfold is_listed_in. destruct (Nat.ltb_spec (place_in c i) (class_size c)); [now intros ?%Nat.eqb_eq | easy].
  Qed.

  Lemma listed_is_no_goal i : has_no_goal = true -> is_listed_in i = true -> is_goal m i = false.
  Proof.
    intros [_ H]%andb_true_iff [Hp ->]%is_listed_in_holds. now apply negb_true_iff, (every_below_holds _ _ _ H).
  Qed.

  Lemma weigh_flows_from p g : (forall o, In o (row (state p)) -> is_listed_in (next o) = true) ->
    weigh (flows_from p) (fun q => g (state q)) ==
    1 * (class_share c p * expect (row (state p)) (fun o => g (next o))) + -1 * (class_share c p * g (state p)).
  Proof.
    unfold flows_from. induction (row (state p)) as [|o a IH]; intros H; simpl in *; [ring|].
    rewrite <- (proj2 (is_listed_in_holds (next o) ltac:(auto))). specialize (IH ltac:(auto)). lra.
  Qed.

  Theorem listed_fades f i : is_model m -> is_policy m mu -> is_never_left = true -> is_connected = true ->
    is_distribution = true -> is_invariant = true -> is_centred f = true -> is_listed_in i = true ->
      fades (ahead m mu f i).
  Proof.
    intros Hm Hmu Hclosed Hconnected [Hshares _]%andb_true_iff Hinvariant
           [Hperiod%Z.ltb_lt Hcentred]%andb_true_iff [Hi ->]%is_listed_in_holds.
    assert (Hnext : forall p o, (p < class_size c)%nat -> In o (row (state p)) -> is_listed_in (next o) = true)
      by (intros p o Hp%(every_below_holds _ _ _ Hclosed); now apply all_next_holds).
    apply (class_fades m mu f Hm Hmu (class_size c) state (class_share c)) with (depth := depth_in c); [..|easy].
    - now intros p Hp%(every_below_holds _ _ _ Hshares)%is_less_iff.
    - intros g. apply (cancels_holds _ _ _ (fun q => g (state q))) in Hinvariant.
      rewrite weigh_each_below, (sum_to_eq _ _ _ (fun p Hp => weigh_flows_from p g (fun o => Hnext p o Hp))),
        sum_to_linear in Hinvariant.
      unfold class_mean. lra.
    - intros p o Hp Ho. eauto using is_listed_in_holds.
    - intros p [Hlater Hp]. pose proof (every_below_holds _ _ _ Hconnected Hp) as H.
      apply orb_true_iff in H as [?%Nat.eqb_eq | (o & Ho & [?%Nat.ltb_lt ?%Z.eqb_eq]%andb_true_iff)%existsb_exists];
        [lia|].
      exists o, (place_in c (next o)). now destruct (is_listed_in_holds _ (Hnext p o Hp Ho)).
    - intros r. set (period := class_period _ _ _ _ _) in *.
      apply (cancels_holds _ _ _ (fun phase => one_if_multiple period (Z.of_nat phase - r))) in Hcentred.
      rewrite <- Hcentred, weigh_each_below. apply sum_to_eq. intros p _. simpl. unfold in_phase. fold period.
      rewrite Z2Nat.id by now apply Z.mod_pos_bound.
      rewrite (one_if_multiple_eq period _ (depth_in c (state p) mod period - r)); [ring|].
      exists (depth_in c (state p) / period)%Z. rewrite Z.mod_eq by lia. ring.
  Qed.
End OneClass.
