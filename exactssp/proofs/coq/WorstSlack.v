(** The worst slack of an action is the least slack of the actions near it. *)

From Coq Require Import Permutation.
From ExactSSP Require Import Rules Chains Strategies Ordering Branches.

(** The distinct successors, from the cheapest to the dearest. *)
Definition by_height (h : nat -> Q) (a : action) : list nat :=
  merge_sort (fun i j => Qle_bool (h i) (h j)) (map snd (branches id a)).

(** The cost falls by delta, and delta moves from each successor in the dearer half to one in the cheaper half. *)
Definition worst_slack (delta : Q) (h : nat -> Q) (i : nat) (a : action) : Q :=
  let successors := by_height h a in
  let '(cheaper, _, dearer) := halves successors successors [] in
  let heights states := fold_left (fun sum j => add sum (h j)) states 0 in
  add (slack 1 h i a) (delta * add (add (heights cheaper) (- heights dearer)) (-1)).

Lemma worst_slack_unfolds delta h i a : exists l middle r, let D := l ++ middle ++ r in
  NoDup D /\ (forall j, In j D <-> exists o, next o = j /\ In o a) /\ ordered (fun x y => h x <= h y) D /\
  length l = length r /\ (length middle <= 1)%nat /\
  worst_slack delta h i a == excess 1 h i a + delta * (sum_over l h - sum_over r h - 1).
Proof.
  assert (Hsorted : Permutation (map snd (branches id a)) (by_height h a) /\ ordered (fun x y => h x <= h y) (by_height h a)).
  { apply merge_sort_sorts; [|intros; lra].
    intros x y. pose proof (Qle_bool_iff (h x) (h y)) as H. destruct (Qle_bool _ _); [tauto|].
    apply Qlt_le_weak, Qnot_le_lt. now rewrite <- H. }
  assert (Hheights : forall l s, fold_left (fun sum j => add sum (h j)) l s == s + sum_over l h)
    by (induction l as [|j l IH]; intros s; simpl; [|rewrite IH, add_is_sum]; ring).
  unfold worst_slack. pose proof (halves_halve (by_height h a) (by_height h a) [] (plus_n_O _)) as H.
  destruct (halves _ _ _) as [[l middle] r], H as (E & Hlength & Hmiddle), Hsorted as [P O]. simpl in E.
  destruct (branches_add_up id a) as (Hdistinct & Hkeys & _). exists l, middle, r. cbv zeta. rewrite <- E.
  split; [now apply (Permutation_NoDup P)|]. split; [intros j; rewrite <- P; apply Hkeys|]. repeat split; try easy.
  rewrite !add_is_sum, !Hheights, slack_is_excess. ring.
Qed.

Lemma excess_splits h i a : excess 1 h i a == expect a cost + expect a (fun o => h (next o)) - h i.
Proof. unfold excess. rewrite expect_plus. ring. Qed.

(** * No action nearby has less *)

Lemma near_successors m delta a b o : is_law a -> is_law b -> avoids_goals m a -> is_near m delta a b ->
  In o b -> exists x, next x = next o /\ In x a.
Proof.
  intros Ha Hb Hinside [_ Hnear] Ho.
  assert (H : 0 < chance m a (spot m (next o))) by (apply Hnear, chance_positive; eauto).
  apply chance_positive in H as (x & E & Hx); [|easy]. exists x. split; [|easy]. symmetry. apply (spot_inside m); auto.
Qed.

Lemma median_exists (h : nat -> Q) l middle r : ordered (fun x y => h x <= h y) (l ++ middle ++ r) ->
  length l = length r -> (length middle <= 1)%nat ->
  exists t, (forall j, In j l -> h j <= t) /\ (forall j, In j middle -> h j == t) /\ forall j, In j r -> t <= h j.
Proof.
  intros (_ & O & Hbefore)%ordered_app Hlength Hmiddle. destruct middle as [|x [|]]; [| |simpl in Hmiddle; lia].
  - destruct r as [|x r]; [exists 0; now destruct l|]. exists (h x). simpl in *.
    repeat split; [auto | easy | intros j [<- | ?%(proj1 O)]; lra].
  - exists (h x). simpl in *. repeat split; [auto | now intros j [<- | []] | apply O].
Qed.

(** Changes that add up to 0 may be weighed by the distance from the median height, as well as by the height. *)
Theorem worst_slack_is_least m delta limit h i a b : is_law a -> is_law b -> avoids_goals m a -> is_near m delta a b ->
  delta <= limit -> worst_slack limit h i a + (limit - delta) <= excess 1 h i b.
Proof.
  intros Ha Hb Hinside Hnear Hlimit. pose proof (fun o => near_successors m delta a b o Ha Hb Hinside Hnear) as Hsame.
  destruct (worst_slack_unfolds limit h i a) as (l & middle & r & Hdistinct & HD & O & Hlength & Hmiddle & ->).
  destruct (median_exists h l middle r O Hlength Hmiddle) as (t & Hl & Hmid & Hr).
  set (change := fun j => mass id b j - mass id a j). set (gap := fun j => change j * (h j - t)).
  assert (Hchange : forall j, - limit <= change j <= limit).
  { intros j. destruct (proj2 Hnear j) as [H%Qabs_Qle_condition _].
    rewrite !chance_is_mass in H; [unfold change; lra | easy | intros o (x & <- & ?)%Hsame; auto]. }
  assert (Hmean : forall c, is_law c -> (forall o, In o c -> In (next o) (l ++ middle ++ r)) ->
                  expect c (fun o => h (next o)) == t + sum_over (l ++ middle ++ r) (fun j => mass id c j * (h j - t))).
  { intros c Hc H. rewrite <- (expect_by_mass id c _ (fun j => h j - t) Hdistinct H).
    rewrite (expect_same c (fun o => h (id (next o)) - t) (fun o => h (next o) + - t * 1)), expect_plus, (proj2 Hc)
      by (intros; unfold id; ring). ring. }
  assert (Hgap : expect b (fun o => h (next o)) == expect a (fun o => h (next o)) + sum_over (l ++ middle ++ r) gap).
  { rewrite (Hmean a), (Hmean b); try easy; [| intros o ?%Hsame; now apply HD | intros o Ho; apply HD; eauto].
    generalize (l ++ middle ++ r). intros D. unfold gap, change. clear. induction D; simpl; lra. }
  assert (Hpart : forall s D, (forall j, In j D -> s * (h j - t) <= gap j) ->
                  s * (sum_over D h - t * count (length D)) <= sum_over D gap).
  { clear. intros s D. induction D as [|j D IH]; intros H; cbn [length sum_over fold_right]; [change (count 0) with 0; lra|].
    rewrite count_S. specialize (IH (fun j Hj => H j (or_intror Hj))). specialize (H j (or_introl eq_refl)).
    unfold sum_over in IH. lra. }
  pose proof (Hpart limit l) as Hcheap. pose proof (Hpart 0 middle) as Hbetween. pose proof (Hpart (- limit) r) as Hdear.
  destruct Hnear as [Hcost%Qabs_Qle_condition _]. rewrite !excess_splits, Hgap, !sum_over_app. rewrite Hlength in Hcheap.
  clear Hgap Hmean Hpart. unfold gap in Hcheap at 1, Hbetween at 1, Hdear at 1.
  lapply Hcheap; [lapply Hbetween; [lapply Hdear; [clear - Hcost; lra|]|]|]; intros j Hj; specialize (Hchange j).
  - apply Hr in Hj. clear - Hj Hchange. nra.
  - rewrite (Hmid j Hj). lra.
  - apply Hl in Hj. clear - Hj Hchange. nra.
Qed.

(** * Some action nearby has it *)

Lemma distinct_parts (l r : list nat) : NoDup (l ++ r) -> NoDup l /\ NoDup r /\ forall j, In j l -> ~ In j r.
Proof.
  induction l as [|x l IH]; simpl; [repeat split; easy || constructor|]. intros [Hx (? & ? & ?)%IH]%NoDup_cons_iff.
  rewrite in_app_iff in Hx. repeat split; [constructor; tauto | easy | intros j [<- |]; auto].
Qed.

Lemma occurs_once D j : NoDup D -> 0 <= sum_over D (only_at j) <= 1.
Proof.
  intros HD. rewrite (sum_over_same D _ (fun x => only_at x j * 1)) by (intros; unfold only_at; rewrite Nat.eqb_sym; ring).
  destruct (in_dec Nat.eq_dec j D); [rewrite (sum_over_present D (fun _ => 1)) | rewrite (sum_over_absent D (fun _ => 1))]; easy.
Qed.

Theorem worst_slack_is_attained m delta h i a : is_law a -> avoids_goals m a -> 0 <= delta ->
  (forall j, 0 < chance m a j < 1 -> delta < chance m a j) ->
  exists b, is_law b /\ is_near m delta a b /\ excess 1 h i b == worst_slack delta h i a.
Proof.
  intros Ha Hinside Hdelta Hsmall.
  destruct (worst_slack_unfolds delta h i a) as (l & middle & r & Hdistinct & HD & _ & Hlength & _ & Hworst).
  destruct (distinct_parts _ _ Hdistinct) as (Hl & (_ & Hr & _)%distinct_parts & Hapart).
  set (moved := fun s => map (fun j => to j (mass id a j + s) (expect a cost - delta))).
  set (b := moved delta l ++ moved 0 middle ++ moved (- delta) r).
  assert (Hmean : forall f, expect b (fun o => f (next o)) == expect a (fun o => f (next o)) + delta * (sum_over l f - sum_over r f)).
  { intros f. assert (H : forall s D, expect (moved s D) (fun o => f (next o))
                                      == sum_over D (fun j => mass id a j * f j) + s * sum_over D f)
      by (intros s D; unfold moved; induction D as [|j D IH]; simpl; [|rewrite IH]; ring).
    assert (E : expect a (fun o => f (next o)) == sum_over (l ++ middle ++ r) (fun j => mass id a j * f j))
      by (apply (expect_by_mass id); [easy | intros o Ho; apply HD; now exists o]).
    unfold b. rewrite E, !expect_joined, !H, !sum_over_app. ring. }
  assert (Hpositive : forall j, In j (l ++ middle ++ r) -> 0 < mass id a j) by (intros j Hj%HD; now apply mass_positive).
  assert (Hdearer : forall j, In j r -> delta < mass id a j).
  { intros j Hj. rewrite <- (chance_is_mass m) by easy. apply Hsmall. split.
    - rewrite chance_is_mass by easy. apply Hpositive. auto using in_or_app.
    - destruct l as [|x l]; [now destruct r|]. destruct (proj1 (HD x) (or_introl eq_refl)) as (o & <- & Ho).
      apply chance_below_one; [easy|]. exists o. split; [easy|]. unfold spot. rewrite (Hinside o Ho). intros <-.
      apply (Hapart (next o)); [now left | auto using in_or_app]. }
  assert (Heach : forall o, In o b -> In (next o) (l ++ middle ++ r) /\ 0 < probability o /\ cost o == expect a cost - delta).
  { intros o [H | [H | H]%in_app_or]%in_app_or; apply in_map_iff in H as (j & <- & Hj); cbn [next probability cost];
      assert (Hin : In j (l ++ middle ++ r)) by auto using in_or_app;
      pose proof (Hpositive j Hin); try apply Hdearer in Hj; repeat split; easy || lra. }
  assert (Hb : is_law b).
  { split; [apply Heach|]. rewrite (Hmean (fun _ => 1)), (proj2 Ha).
    enough (sum_over l (fun _ => 1) = sum_over r (fun _ => 1)) as -> by ring.
    clear - Hlength. revert r Hlength. induction l as [|x l IH]; intros [|y r] [=]; simpl; [|rewrite (IH r)]; easy. }
  assert (Hcost : expect b cost == expect a cost - delta)
    by (rewrite (expect_same b _ (fun _ => expect a cost - delta)), expect_fixed, (proj2 Hb) by apply Heach; ring).
  assert (Hwithin : avoids_goals m b) by (intros o [(x & <- & ?)%HD _]%Heach; auto).
  exists b. split; [easy|]. split; [|rewrite Hworst, !excess_splits, Hcost, Hmean; ring].
  split; [rewrite Hcost; apply Qabs_Qle_condition; lra|]. intros j. rewrite !chance_is_mass by easy. split.
  - unfold mass, id. rewrite (Hmean (only_at j)). pose proof (occurs_once l j Hl) as H1. pose proof (occurs_once r j Hr) as H2.
    apply Qabs_Qle_condition. clear - H1 H2 Hdelta. nra.
  - intros (o & <- & Ho)%mass_positive; [|easy]. now apply Hpositive, Heach.
Qed.
