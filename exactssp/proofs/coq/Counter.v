(** The claim reach with a counter: the rules of Reach.v, on a larger model whose states also tell what was spent. *)

From Coq Require Import Qround.
From ExactSSP Require Import Rules Tables Chains Strategies Reach.

Section Counter.
  (** The larger model has so many nodes. Node n stands for [state n], with [amount n] spent. *)
  Variables (m : model) (c : counter) (target avoid : nat -> bool) (nodes : nat) (state : nat -> nat) (amount : nat -> Z).

  Definition units (o : outcome) : Z := Qfloor (price c o).
  Definition is_whole (o : outcome) := (0 <=? units o)%Z && Qeq_bool (price c o) (inject_Z (units o)).

  (** Amounts from here on count as one. *)
  Definition cap : Z := match most c with Some b => b + 1 | None => least c end.

  (** The node of a state and an amount. It is out of range if none is listed. *)
  Definition numbering : nat -> Z -> nat :=
    let key i x := (x * Z.of_nat (size m) + Z.of_nat i)%Z in
    let find := lookup (fun n => key (state n) (amount n)) (rev (seq 0 nodes)) in
    fun i x => match find (key i (Z.min cap x)) with
               | Some n => if (state n =? i)%nat && (amount n =? Z.min cap x)%Z then n else nodes
               | None => nodes
               end.

  Definition has_arrived n := target (state n) && is_due c (inject_Z (amount n)).
  Definition has_failed n := avoid (state n) || match most c with Some b => (b <? amount n)%Z | None => false end.
  Definition choices i : list action := if is_goal m i then [[stay i]] else actions m i.
  Definition moved (node : nat -> Z -> nat) n o := to (node (next o) (amount n + units o)%Z) (probability o) (cost o).
  Definition unfolded (node : nat -> Z -> nat) : model := {| size := nodes; listed := tabulate nodes (fun n =>
    if has_arrived n || has_failed n then [] else map (map (moved node n)) (choices (state n))) |}.

  (** A policy of the larger model, as a strategy of the original. Where it names no action, this takes the first. *)
  Definition counting (mu : policy) : strategy := fun past i =>
    let u := mu (numbering i (Qfloor (spent c past))) in [(1, if (u <? length (actions m i))%nat then u else O)].

  Definition check_counted_reach greatest (start : list nat) mu rank lower upper :=
    let node := numbering in
    let larger := unfolded node in
    [rule "model-law" (model_law m);
     rule "counter-unit" (every_pair m (fun _ => forallb is_whole) && is_whole (stay 0));
     rule "counter-closed" (forallb (fun i => node i 0%Z <? nodes)%nat start &&
                            every_pair larger (fun _ => forallb (fun o => next o <? nodes)%nat))] ++
    check_reach larger greatest has_arrived has_failed mu rank lower upper.

  Notation larger := (unfolded numbering).

  Lemma numbering_spec i x : (numbering i x < nodes)%nat -> state (numbering i x) = i /\ amount (numbering i x) = Z.min cap x.
  Proof.
    unfold numbering. destruct lookup as [n|]; [|lia].
    destruct (Nat.eqb_spec (state n) i), (Z.eqb_spec (amount n) (Z.min cap x)); simpl; lia.
  Qed.

  Lemma larger_actions n : (n < nodes)%nat -> has_arrived n || has_failed n = false ->
    actions larger n = map (map (moved numbering n)) (choices (state n)).
  Proof. intros Hn%Nat.ltb_lt E. unfold actions. cbn [size listed unfolded]. now rewrite Hn, tabulate_eq, E. Qed.

  Lemma larger_goal n : is_goal larger n = false -> (n < nodes)%nat /\ has_arrived n || has_failed n = false.
  Proof.
    intros G. split; [now apply in_range in G|]. revert G. unfold is_goal, actions. cbn [size listed unfolded].
    rewrite tabulate_eq. now destruct (_ <? _)%nat, (_ || _).
  Qed.

  Lemma is_due_at x z : x == inject_Z z -> is_due c x = is_due c (inject_Z (Z.min cap z)).
  Proof.
    intros E. apply eq_true_iff_eq. unfold is_due, cap.
    destruct (most c); rewrite !andb_true_iff, !Qle_bool_iff, E, <- !Zle_Qle; lia.
  Qed.

  (** The history of the original model that goes with one of the larger. *)
  Definition original (past : history) : history :=
    map (fun '(n, u, o) => (state n, u, to (state (next o)) (probability o) (cost o))) past.
  Definition stands_for (past : history) i n := (n < nodes)%nat /\ exists z, spent c past == inject_Z z /\ numbering i z = n.

  Section Runs.
    Hypotheses (Hwhole : every_pair m (fun _ => forallb is_whole) = true) (Hstay : is_whole (stay 0) = true).
    Hypothesis Hlarger : is_model larger.

    Lemma prices_are_whole i u o : In o (nth u (choices i) []) -> (0 <= units o)%Z /\ price c o == inject_Z (units o).
    Proof using Hwhole Hstay.
      intros Ho. enough (is_whole o = true) as [?%Z.leb_le ?%Qeq_bool_iff]%andb_true_iff by easy.
      destruct (nth_in_or_default u (choices i) []) as [Ha | E]; [|now rewrite E in Ho].
      set (a := nth _ _ _) in *. clearbody a. unfold choices in Ha. destruct (is_goal m i).
      - destruct Ha as [<- | []]. now destruct Ho as [<- | []].
      - now apply (proj1 (forallb_forall _ _) (every_pair_holds _ _ _ _ Hwhole Ha)).
    Qed.

    Lemma too_late sigma b k : most c = Some b -> forall past i, inject_Z b < spent c past ->
      reached_when_due m c target avoid sigma past i k == 0.
    Proof using Hwhole Hstay.
      intros Hmost. assert (Hdue : forall x, inject_Z b < x -> is_due c x = false).
      { intros x Hx%is_less_iff%negb_true_iff. unfold is_due. now rewrite Hmost, Hx, andb_false_r. }
      induction k as [|k IH]; intros past i H; cbn [reached_when_due]; rewrite (Hdue _ H), andb_false_r; destruct (avoid i); try easy.
      assert (Hlater : forall u o, In o (nth u (choices i) []) -> reached_when_due m c target avoid sigma ((i, u, o) :: past) (next o) k == 0).
      { intros u o [Hunits E]%prices_are_whole. apply IH. rewrite Zle_Qle in Hunits. change (inject_Z 0) with 0 in Hunits.
        change (inject_Z b < price c o + spent c past). lra. }
      unfold choices in Hlater. destruct (is_goal m i); [apply Hlater; now left|].
      rewrite (stage_scales _ _ _ _ 0 _ (fun _ _ => 0)); [ring | exact Hlater].
    Qed.

    (** Strategies of the two models that choose alike have the same chances. *)
    Lemma same_chances sigma tau :
      (forall past n, stands_for (original past) (state n) n -> has_arrived n || has_failed n = false ->
         tau past n = if is_goal m (state n) then [(1, O)] else sigma (original past) (state n)) ->
      forall k past i n, stands_for (original past) i n ->
      reached larger has_arrived has_failed tau past n k == reached_when_due m c target avoid sigma (original past) i k.
    Proof using All.
      intros Halike. induction k as [k IH] using Wf_nat.lt_wf_ind. intros past i n Hstands. pose proof Hstands as (Hn & z & Hz & En).
      destruct (numbering_spec i z) as [Hstate Hamount]; [now rewrite En|]. rewrite En in Hstate, Hamount. subst i.
      assert (Harrived : target (state n) && is_due c (spent c (original past)) = has_arrived n)
        by now rewrite (is_due_at _ z Hz), <- Hamount.
      destruct (has_arrived n) eqn:A; [destruct k; cbn [reached reached_when_due]; now rewrite Harrived, A|].
      destruct (has_failed n) eqn:F.
      { transitivity 0; [destruct k; cbn [reached]; now rewrite A, F|].
        apply orb_prop in F as [F | F]; [destruct k; cbn [reached_when_due]; now rewrite Harrived, F|].
        destruct (most c) as [b|] eqn:Hmost; [|easy]. symmetry. apply (too_late _ b); [easy|]. rewrite Hz, <- Zlt_Qlt. lia. }
      destruct k as [|k]; cbn [reached reached_when_due]; rewrite Harrived, A, F, (proj1 (orb_false_elim _ _ F)); [easy|].
      assert (E : has_arrived n || has_failed n = false) by now rewrite A, F.
      assert (Hrow : forall u, expect (nth u (actions larger n) [])
                       (fun o => reached larger has_arrived has_failed tau ((n, u, o) :: past) (next o) k)
                     == expect (nth u (choices (state n)) [])
                       (fun o => reached_when_due m c target avoid sigma ((state n, u, o) :: original past) (next o) k)).
      { intros u. assert (Hnext : forall o, In o (nth u (actions larger n) []) -> (next o < nodes)%nat)
          by (destruct (nth_in_or_default u (actions larger n) []) as [Ha | ->]; [apply (Hlarger n _ Ha) | easy]).
        pose proof (prices_are_whole (state n) u) as Hprices. revert Hnext.
        replace (nth u (actions larger n) []) with (map (moved numbering n) (nth u (choices (state n)) []))
          by (rewrite larger_actions by easy; symmetry; exact (map_nth (map (moved numbering n)) _ [] u)).
        induction (nth u (choices (state n)) []) as [|o a IHa]; [easy|]. intros Hnext. cbn [map expect fold_right].
        apply Qplus_comp; [apply Qmult_comp; [easy|] | apply IHa; auto with datatypes; intros; apply Hnext; now right].
        specialize (Hnext _ (or_introl eq_refl)). destruct (Hprices o (or_introl eq_refl)) as [Hunits Hprice].
        replace ((state n, u, o) :: original past) with (original ((n, u, moved numbering n o) :: past)) in *
          by (cbn [original map moved next probability cost]; rewrite (proj1 (numbering_spec _ _ Hnext)); now destruct o).
        apply IH; [lia|]. split; [easy|]. exists (z + units o)%Z. split.
        - change (price c o + spent c (original past) == inject_Z (z + units o)). rewrite inject_Z_plus. lra.
        - cbn [moved next]. unfold numbering. now replace (Z.min cap (amount n + units o)) with (Z.min cap (z + units o)) by lia. }
      unfold stage. rewrite Halike by easy. unfold choices in Hrow. destruct (is_goal m (state n)).
      - cbn [weigh fold_right fst snd]. rewrite Hrow. cbn [nth expect fold_right stay probability]. ring.
      - induction (sigma _ _) as [|x l IHl]; [easy|]. unfold weigh in *. cbn [fold_right]. now rewrite IHl, Hrow.
    Qed.
  End Runs.

  Lemma counting_chooses_alike mu : is_strategy larger (always mu) ->
    forall past n, stands_for (original past) (state n) n -> has_arrived n || has_failed n = false ->
    always mu past n = if is_goal m (state n) then [(1, O)] else counting mu (original past) (state n).
  Proof.
    intros Hmu past n (Hn & z & Hz & En) E. pose proof (larger_actions n Hn E) as Hactions.
    assert (G : is_goal larger n = false).
    { unfold is_goal. rewrite Hactions. unfold choices, is_goal. now destruct (actions m (state n)). }
    destruct (proj2 (Hmu past n G) _ (or_introl eq_refl)) as [_ H]. rewrite Hactions, map_length in H.
    unfold counting, always, choices in *. rewrite (Qfloor_comp _ _ Hz), Qfloor_Z, En.
    destruct (is_goal m (state n)); [simpl in H; do 2 f_equal; lia | now destruct (Nat.ltb_spec (mu n) (length (actions m (state n)))) as [|?%Nat.le_ngt]].
  Qed.

  Theorem counted_reach_sound greatest start mu rank lower upper : accepted (check_counted_reach greatest start mu rank lower upper) ->
    has_counted_reach m c greatest target avoid start (counting mu) (fun i => lower (numbering i 0)) (fun i => upper (numbering i 0)).
  Proof.
    intros [H (Hlarger & Hmu & Hreach)%reach_sound]%accepted_app. revert H. each_rule. rewrite forallb_forall.
    intros (Hm%model_law_sound & [Hwhole Hstay] & [Hstart _] & _). split; [easy|]. split.
    { intros past i G. split; [easy|]. intros x [<- | []]. split; [easy|]. cbn [snd].
      destruct (Nat.ltb_spec (mu (numbering i (Qfloor (spent c past)))) (length (actions m i))); [easy|].
      unfold is_goal in G. destruct (actions m i); simpl; easy || lia. }
    intros i Hi%Hstart%Nat.ltb_lt. cbv zeta. destruct (Hreach _ Hi) as (Hlow & Hhigh & Hbest).
    assert (Hstands : stands_for (original []) i (numbering i 0)) by (split; [easy | now exists 0%Z]).
    pose proof (fun sigma tau H k => same_chances Hwhole Hstay Hlarger sigma tau H k [] i _ Hstands) as Hsame.
    assert (Hcarries : forall s t : nat -> Q, (forall k, s k == t k) ->
                       (forall x, at_least s x -> at_least t x) /\ forall x, at_most s x -> at_most t x).
    { intros s t E. split; intros x H eps Heps; destruct (H eps Heps) as [K HK]; exists K; intros k Hk%HK; now rewrite <- E. }
    assert (Hcount : forall n, is_goal larger n = false -> length (actions larger n) = length (choices (state n)))
      by (intros n [? ?]%larger_goal; now rewrite larger_actions, map_length).
    destruct (Hcarries _ _ (Hsame (counting mu) (always mu) (counting_chooses_alike mu Hmu))) as [Hown_low Hown_high].
    split; [auto|]. split; [auto|].
    intros sigma Hsigma. set (tau := fun past n => if is_goal m (state n) then [(1, O)] else sigma (original past) (state n)).
    destruct (Hcarries _ _ (Hsame sigma tau (fun _ _ _ _ => eq_refl))) as [Hbelow Habove].
    enough (is_strategy larger tau) as H%Hbest by (destruct greatest; auto).
    intros past n ->%Hcount. unfold tau, choices. destruct (is_goal m (state n)) eqn:G; [|now apply Hsigma].
    split; [easy|]. intros x [<- | []]. simpl. split; [easy | lia].
  Qed.
End Counter.
