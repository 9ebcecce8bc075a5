(** The branches of an action: its outcomes, added up by where they lead. *)

From Coq Require Import Permutation.
From ExactSSP Require Import Rules Chains Ordering.

(** * Sums over states *)

Definition sum_over (D : list nat) (f : nat -> Q) : Q := fold_right (fun j sum => f j + sum) 0 D.
Definition only_at (j i : nat) : Q := if i =? j then 1 else 0.

Lemma sum_over_same D f g : (forall j, In j D -> f j == g j) -> sum_over D f == sum_over D g.
Proof. induction D as [|j D IH]; simpl; intros H; [easy|]. rewrite IH, H by auto. easy. Qed.

Lemma sum_over_linear D f g s : sum_over D (fun j => f j + s * g j) == sum_over D f + s * sum_over D g.
Proof. induction D as [|j D IH]; simpl; [|rewrite IH]; ring. Qed.

Lemma sum_over_app D E f : sum_over (D ++ E) f == sum_over D f + sum_over E f.
Proof. induction D as [|j D IH]; simpl; [|rewrite IH]; ring. Qed.

Lemma sum_over_absent D f i : ~ In i D -> sum_over D (fun j => only_at j i * f j) == 0.
Proof.
  induction D as [|j D IH]; simpl; intros H; [easy|]. rewrite IH by auto.
  unfold only_at. destruct (Nat.eqb_spec i j); [destruct H; auto | ring].
Qed.

Lemma sum_over_present D f i : NoDup D -> In i D -> sum_over D (fun j => only_at j i * f j) == f i.
Proof.
  induction 1 as [|j D Hj _ IH]; [easy|]. simpl. unfold only_at at 1. destruct (Nat.eqb_spec i j) as [-> | Hne].
  - rewrite sum_over_absent by easy. intros; ring.
  - intros [| ->%IH]; [congruence | ring].
Qed.

(** * Expectations *)

Lemma expect_same a f g : (forall o, In o a -> f o == g o) -> expect a f == expect a g.
Proof. induction a as [|o a IH]; simpl; intros H; [easy|]. rewrite IH, H by auto. easy. Qed.

Lemma expect_joined a b f : expect (a ++ b) f == expect a f + expect b f.
Proof. induction a as [|o a IH]; simpl; [|rewrite IH]; ring. Qed.

Lemma expect_shuffled a b f : Permutation a b -> expect a f == expect b f.
Proof. induction 1; simpl; lra. Qed.

Lemma expect_plus a f g s : expect a (fun o => f o + s * g o) == expect a f + s * expect a g.
Proof. induction a as [|o a IH]; simpl; [|rewrite IH]; ring. Qed.

Lemma expect_fixed a x : expect a (fun _ => x) == x * expect a (fun _ => 1).
Proof. induction a as [|o a IH]; simpl; [|rewrite IH]; ring. Qed.

Lemma expect_positive a f : is_law a -> (forall o, 0 <= f o) ->
  0 <= expect a f /\ (0 < expect a f <-> exists o, In o a /\ 0 < f o).
Proof.
  intros Ha Hf. split; [|split].
  - enough (0 * expect a f + 0 * expect a f + 0 <= 1 * expect a f) by lra.
    apply expect_keeps; [easy | intros o _; specialize (Hf o); lra].
  - clear Ha. induction a as [|o a IH]; simpl; [easy|]. destruct (Qlt_le_dec 0 (f o)); [eauto|].
    assert (f o == 0) as -> by (specialize (Hf o); lra). intros H. destruct IH as (x & ? & ?); [lra | eauto].
  - intros (o & Ho & Hpositive). eapply Qlt_le_trans; [|now apply (expect_one_term a f o)].
    apply Qmult_lt_0_compat; [now apply Ha | easy].
Qed.

(** * Adding up outcomes whose successors have the same key *)

Section Branches.
  Variable key : nat -> nat.

  Definition mass (a : action) (j : nat) : Q := expect a (fun o => only_at j (key (next o))).

  Lemma mass_positive a j : is_law a -> 0 <= mass a j /\ (0 < mass a j <-> exists o, key (next o) = j /\ In o a).
  Proof.
    intros Ha. destruct (expect_positive a (fun o => only_at j (key (next o))) Ha) as [H0 H].
    { intros o. unfold only_at. now destruct (_ =? _). }
    split; [easy|]. unfold mass. rewrite H. unfold only_at.
    split; intros (o & ? & ?); exists o; now destruct (Nat.eqb_spec (key (next o)) j).
  Qed.

  Lemma expect_by_mass a D f : NoDup D -> (forall o, In o a -> In (key (next o)) D) ->
    expect a (fun o => f (key (next o))) == sum_over D (fun j => mass a j * f j).
  Proof.
    intros HD. induction a as [|o a IH]; intros H; [clear; induction D; simpl in *; lra|].
    simpl. rewrite IH, <- (sum_over_present D f (key (next o))), Qplus_comm, <- sum_over_linear by (simpl in H; auto).
    apply sum_over_same. intros. unfold mass. simpl. ring.
  Qed.

  Definition add_outcome (done : lottery) (o : outcome) : lottery :=
    let j := key (next o) in
    match done with
    | (p, i) :: earlier => if i =? j then (add p (probability o), i) :: earlier else (probability o, j) :: done
    | [] => [(probability o, j)]
    end.

  Definition branches (a : action) : lottery :=
    fold_left add_outcome (merge_sort (fun x y => key (next x) <=? key (next y)) a) [].

  Lemma outcomes_added a : ordered (fun x y => key (next x) <= key (next y))%nat a -> let l := fold_left add_outcome a [] in
    ordered gt (map snd l) /\ (forall j, In j (map snd l) <-> In j (map (fun o => key (next o)) a)) /\
    forall f, weigh l f == expect a (fun o => f (key (next o))).
  Proof.
    induction a as [|o a IH] using rev_ind; [easy|]. intros ((Hfalls & Hkeys & Hweigh)%IH & _ & Hlast)%ordered_app.
    rewrite fold_left_app. cbn [fold_left]. set (l := fold_left _ _ _) in *. clearbody l. clear IH. split; [|split].
    - destruct l as [|[p i] l]; [easy|]. simpl. destruct (Nat.eqb_spec i (key (next o))); [easy|]. split; [|easy].
      destruct (proj1 (in_map_iff _ _ _) (proj1 (Hkeys i) (or_introl eq_refl))) as (x & E & Hx).
      specialize (Hlast x o Hx (or_introl eq_refl)). intros y [| ?%(proj1 Hfalls)]; simpl in *; lia.
    - intros j. rewrite map_app, in_app_iff, <- Hkeys. clear. destruct l as [|[p i] l]; simpl; [tauto|].
      destruct (Nat.eqb_spec i (key (next o))) as [-> |]; simpl; tauto.
    - intros f. rewrite expect_joined, <- Hweigh. destruct l as [|[p i] l]; simpl; [ring|].
      destruct (Nat.eqb_spec i (key (next o))) as [-> |]; simpl; rewrite ?add_is_sum; ring.
  Qed.

  Lemma branches_add_up a :
    NoDup (map snd (branches a)) /\ (forall j, In j (map snd (branches a)) <-> exists o, key (next o) = j /\ In o a) /\
    forall c, In c (branches a) -> fst c == mass a (snd c).
  Proof.
    destruct (merge_sort_sorts (fun x y => key (next x) <=? key (next y)) (fun x y => key (next x) <= key (next y))%nat)
      with (cards := a) as [P (Hfalls & Hkeys & Hweigh)%outcomes_added];
      [intros x y; destruct (Nat.leb_spec (key (next x)) (key (next y))); lia | intros; lia |].
    fold (branches a) in *. assert (Hdistinct : NoDup (map snd (branches a))).
    { revert Hfalls. generalize (map snd (branches a)). intros D.
      induction D as [|j D IH]; constructor; [intros ?%(proj1 Hfalls); lia | apply IH, Hfalls]. }
    split; [easy|]. split; [intros j; now rewrite Hkeys, <- P, in_map_iff|]. intros c Hc.
    unfold mass. rewrite (expect_shuffled _ _ _ P), <- (Hweigh (only_at (snd c))). revert Hdistinct Hc. clear.
    assert (Habsent : forall l j, ~ In j (map snd l) -> weigh l (only_at j) == 0).
    { induction l as [|x l IH]; simpl; intros j H; [easy|]. rewrite IH by auto.
      unfold only_at. destruct (Nat.eqb_spec (snd x) j); [tauto | ring]. }
    induction (branches a) as [|x l IH]; [easy|]. simpl. intros [Hx Hl]%NoDup_cons_iff [-> | Hc]; unfold only_at at 1.
    - rewrite Nat.eqb_refl, Habsent by easy. ring.
    - rewrite <- IH by easy. destruct (Nat.eqb_spec (snd x) (snd c)) as [E|]; [|ring].
      destruct Hx. rewrite E. now apply in_map.
  Qed.
End Branches.

(** * Chances *)

Lemma chance_positive m a j : is_law a ->
  0 <= chance m a j /\ (0 < chance m a j <-> exists o, spot m (next o) = j /\ In o a).
Proof. apply (mass_positive (spot m)). Qed.

Lemma spot_inside m i j : is_goal m i = false -> spot m j = spot m i -> j = i.
Proof. intros G. unfold spot. rewrite G. apply in_range in G. destruct (is_goal m j); lia. Qed.

Definition avoids_goals m (a : action) : Prop := forall o, In o a -> is_goal m (next o) = false.

Lemma chance_is_mass m a j : avoids_goals m a -> chance m a j == mass id a j.
Proof. intros H. apply expect_same. intros o G%H. unfold spot. now rewrite G. Qed.

(** If one branch is not certain there is another, and conversely. *)
Lemma chance_below_one m a j : is_law a -> (chance m a j < 1 <-> exists o, In o a /\ spot m (next o) <> j).
Proof.
  intros Ha. destruct (expect_positive a (fun o => 1 + -1 * only_at j (spot m (next o))) Ha) as [_ H].
  { intros o. unfold only_at. now destruct (_ =? _). }
  rewrite expect_plus, (proj2 Ha) in H. change (expect a _) with (chance m a j) in H. unfold only_at in H. split.
  - intros Hless. destruct (proj1 H) as (o & ? & ?); [lra|]. exists o. now destruct (Nat.eqb_spec (spot m (next o)) j).
  - intros (o & ? & Hother%Nat.eqb_neq). enough (0 < 1 + -1 * chance m a j) by lra. apply H. exists o. now rewrite Hother.
Qed.
