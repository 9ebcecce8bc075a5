(** Sorting by merging. An action can have a million outcomes, so only the halving uses the stack. *)

From Coq Require Import Permutation.
From ExactSSP Require Import Rules.

Fixpoint ordered {A} (before : A -> A -> Prop) (l : list A) : Prop :=
  match l with [] => True | x :: later => (forall y, In y later -> before x y) /\ ordered before later end.

Lemma ordered_app {A} (before : A -> A -> Prop) l r : ordered before (l ++ r) ->
  ordered before l /\ ordered before r /\ forall x y, In x l -> In y r -> before x y.
Proof.
  induction l as [|x l IH]; simpl; [easy|]. intros [Hx (Hl & Hr & Hboth)%IH].
  repeat split; auto using in_or_app. intros z y [<- | Hz] Hy; auto using in_or_app.
Qed.

Section Sorting.
  Context {A : Type} (in_order : A -> A -> bool).

  Fixpoint merge_after (l : list A) : list A -> list A -> list A :=
    fix merge_with r done :=
      match l, r with
      | [], _ => rev_append done r
      | _, [] => rev_append done l
      | x :: l', y :: r' => if in_order x y then merge_after l' r (x :: done) else merge_with r' (y :: done)
      end.

  Fixpoint deal (cards l r : list A) : list A * list A :=
    match cards with [] => (l, r) | x :: others => deal others (x :: r) l end.

  Fixpoint sort_within (fuel cards : list A) : list A :=
    match fuel, cards with
    | _ :: fuel, x :: y :: others =>
        let (l, r) := deal others [x] [y] in merge_after (sort_within fuel l) (sort_within fuel r) []
    | _, _ => cards
    end.

  Definition merge_sort (cards : list A) : list A := sort_within cards cards.

  Variable before : A -> A -> Prop.
  Hypothesis Hdecides : forall x y, if in_order x y then before x y else before y x.
  Hypothesis Htransitive : forall x y z, before x y -> before y z -> before x z.

  Lemma merge_after_merges l : forall r done, ordered before l -> ordered before r ->
    exists both, merge_after l r done = rev_append done both /\ Permutation (l ++ r) both /\ ordered before both.
  Proof.
    induction l as [|x l IHl]; [intros r; exists r; now destruct r|].
    induction r as [|y r IHr]; intros done Hl Hr; [exists (x :: l); now rewrite app_nil_r|].
    cbn [merge_after]. pose proof (Hdecides x y) as Hxy. destruct (in_order x y).
    - destruct (IHl (y :: r) (x :: done) (proj2 Hl) Hr) as (both & E & P & O). exists (x :: both).
      repeat split; [easy | now constructor | | easy]. destruct Hl, Hr.
      intros z [| [<- |]]%(Permutation_in _ (Permutation_sym P))%in_app_or; eauto.
    - destruct (IHr (y :: done) Hl (proj2 Hr)) as (both & E & P & O). exists (y :: both).
      repeat split; [easy | now rewrite <- Permutation_middle, P | | easy]. destruct Hl, Hr.
      intros z [[<- |] |]%(Permutation_in _ (Permutation_sym P))%in_app_or; eauto.
  Qed.

  Lemma deal_deals cards : forall l r, l <> [] -> r <> [] ->
    let (l', r') := deal cards l r in l' <> [] /\ r' <> [] /\ Permutation (cards ++ l ++ r) (l' ++ r').
  Proof using.
    induction cards as [|x cards IH]; intros l r Hl Hr; [easy|]. specialize (IH (x :: r) l ltac:(easy) Hl). simpl.
    destruct (deal _ _ _), IH as (? & ? & <-). repeat split; try easy.
    now rewrite (Permutation_app_comm l r), Permutation_middle.
  Qed.

  Lemma sort_within_sorts fuel : forall cards, (length cards <= length fuel)%nat ->
    Permutation cards (sort_within fuel cards) /\ ordered before (sort_within fuel cards).
  Proof.
    induction fuel as [|z fuel IH]; intros [|x [|y others]] Hlength; try easy. cbn [sort_within].
    pose proof (deal_deals others [x] [y] ltac:(easy) ltac:(easy)) as H. destruct (deal _ _ _) as [l r], H as (Hl & Hr & P).
    rewrite Permutation_app_comm in P. pose proof (Permutation_length P) as E. rewrite !app_length in E. simpl in E, Hlength.
    destruct (IH l) as [Pl Ol], (IH r) as [Pr Or]; try (destruct l, r; simpl in *; easy || lia).
    destruct (merge_after_merges _ _ [] Ol Or) as (both & -> & Pboth & O). split; [simpl | easy].
    now rewrite <- Pboth, <- Pl, <- Pr.
  Qed.

  Lemma merge_sort_sorts cards : Permutation cards (merge_sort cards) /\ ordered before (merge_sort cards).
  Proof. now apply sort_within_sorts. Qed.
End Sorting.

(** The two halves of a list, and between them its middle entry if it has one. [pace] runs through it twice as fast. *)
Fixpoint halves {A} (pace rest early : list A) : list A * list A * list A :=
  match pace, rest with
  | _ :: _ :: pace, x :: rest => halves pace rest (x :: early)
  | [_], x :: rest => (rev early, [x], rest)
  | _, _ => (rev early, [], rest)
  end.

Lemma halves_halve {A} (rest : list A) : forall pace early, length rest = (length pace + length early)%nat ->
  let '(l, middle, r) := halves pace rest early in
  rev early ++ rest = l ++ middle ++ r /\ length l = length r /\ (length middle <= 1)%nat.
Proof.
  induction rest as [|x rest IH]; intros [|p [|q pace]] early E; simpl in *;
    rewrite ?rev_length; try (repeat split; simpl; lia).
  specialize (IH pace (x :: early) ltac:(simpl; lia)). simpl in IH. now rewrite <- app_assoc in IH.
Qed.
