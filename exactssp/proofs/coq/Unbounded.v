(** The claim values and its enclosure, where values may be −∞ too: go to a class, circle for long enough, then end. *)

From ExactSSP Require Import Rules Tables Chains Strategies Doomed.
From ExactSSP Require Export Classes.

Section Switch.
  Variables (m : model) (nu mu : policy) (C : nat -> bool) (rank : nat -> nat) (n : nat).
  Hypotheses (Hm : is_model m) (Hnu : is_policy m nu) (Hmu : is_policy m mu).
  Hypothesis Hearly : forall i, is_goal m i = false -> C i = true -> forall o, In o (taken m nu i) -> C (next o) = true.
  Hypothesis Hlate : forall i, is_goal m i = false -> C i = true ->
    lowers rank i (taken m mu i) = true /\ forall o, In o (taken m mu i) -> C (next o) = true.

  (** Follow nu for n stages, and mu from then on. *)
  Definition switch : strategy := fun past => always (if (length past <? n)%nat then nu else mu) past.

  Lemma switch_is_strategy : is_strategy m switch.
  Proof using Hnu Hmu. intros past. unfold switch. destruct (_ <? _)%nat; now apply always_is_strategy. Qed.

  Lemma switch_stage past i f : let now := if (length past <? n)%nat then nu else mu in
    stage m switch past i f == expect (taken m now i) (fun o => f ((i, now i, o) :: past) o).
  Proof using. unfold stage, switch, taken. cbn [always weigh fold_right fst snd]. ring. Qed.

  Lemma switch_competes i : C i = true -> competes m 1 switch i.
  Proof using All.
    intros Hi. split; [apply switch_is_strategy | right]. destruct (drift m Hm rank) as (f & c & Hc & Hf & Hdrift).
    assert (H : forall k past i, C i = true ->
      c * time m switch past i k + (if (length past <? n)%nat then 0 else f i) <= 1 + c * count (n - length past)).
    { induction k as [|k IH]; intros past j Hj; pose proof (Hf j); pose proof (count_nonnegative (n - length past)); cbn [time];
        [destruct (_ <? _)%nat; nra|].
      destruct (is_goal m j) eqn:G; [rewrite stage_at_goal by easy; destruct (_ <? _)%nat; nra|].
      rewrite switch_stage. destruct (Nat.ltb_spec (length past) n); set (g := fun o => 1 + time _ _ _ _ _).
      - enough (c * expect (taken m nu j) g + 0 * expect (taken m nu j) g + - (1 + c * count (n - length past))
                <= 0 * expect (taken m nu j) g) by lra.
        apply expect_keeps; [now apply row_is_law|]. intros o Ho%(Hearly j G Hj)%(IH ((j, nu j, o) :: past)).
        replace (n - length past)%nat with (S (n - S (length past))) by lia. rewrite count_S. cbn [length] in Ho.
        specialize (Hf (next o)). unfold g. destruct (_ <? _)%nat; lra.
      - destruct (Hlate j G Hj) as [Hlowers%(Hdrift j _ (row_is_action m mu Hmu j G)) Hnext].
        enough (c * expect (taken m mu j) g + 1 * expect (taken m mu j) (fun o => f (next o)) + - (1 + c)
                <= 0 * expect (taken m mu j) g) by nra.
        apply expect_keeps; [now apply row_is_law|]. intros o Ho%Hnext%(IH ((j, mu j, o) :: past)). cbn [length] in Ho.
        replace (n - S (length past))%nat with O in Ho by lia. change (count 0) with 0 in Ho.
        destruct (Nat.ltb_spec (S (length past)) n); [lia | unfold g; lra]. }
    exists ((1 + c * count (n - 0)) / c). intros k. specialize (H k [] i Hi). specialize (Hf i). cbn [length] in H.
    apply Qle_shift_div_l; destruct (_ <? _)%nat; lra.
  Qed.

  Lemma switched_total k : forall past i, (n <= length past)%nat -> total m 1 switch past i k == J m mu i k.
  Proof using.
    induction k as [|k IH]; intros past i H; [easy|]. cbn [total J]. rewrite switch_stage, (proj2 (Nat.ltb_ge _ _) H).
    induction (taken m mu i) as [|o a IHa]; simpl; [|rewrite IHa, IH by (simpl; auto)]; ring.
  Qed.

  Lemma switch_total b k : 0 <= b -> (forall i k, C i = true -> J m mu i k <= b) ->
    forall r past i, (length past + r = n)%nat -> C i = true -> total m 1 switch past i (r + k) <= J m nu i r + b.
  Proof using Hm Hnu Hearly.
    clear Hmu Hlate rank. intros Hb0 Hb. induction r as [|r IH]; intros past i E Hi.
    - rewrite switched_total by lia. specialize (Hb i k Hi). simpl. lra.
    - cbn [Nat.add total]. destruct (is_goal m i) eqn:G; [rewrite stage_at_goal, (proj1 (at_goal m nu i _ G)) by easy; lra|].
      rewrite switch_stage. destruct (Nat.ltb_spec (length past) n); [|lia]. set (g := fun o => cost o + _).
      enough (1 * expect (taken m nu i) g + 0 * expect (taken m nu i) g + - b <= 1 * J m nu i (S r)) by lra.
      cbn [J]. apply expect_keeps; [now apply row_is_law|].
      intros o Ho%(Hearly i G Hi)%(IH ((i, nu i, o) :: past)); [unfold g; lra | simpl; lia].
  Qed.
End Switch.

(** A strategy that plays as another does once [start] has happened has that one's totals and times. *)
Lemma after_start m sigma tau start : (forall past, tau (past ++ [start]) = sigma past) -> forall k past i,
  total m 1 tau (past ++ [start]) i k = total m 1 sigma past i k /\ time m tau (past ++ [start]) i k = time m sigma past i k.
Proof.
  intros H. induction k as [|k IH]; intros past i; [easy|]. cbn [total time]. unfold stage. rewrite H.
  split; (induction (sigma past i) as [|c l IHl]; simpl; [easy|]); rewrite IHl; do 2 f_equal;
    (induction (nth _ _ _) as [|o a IHa]; simpl; [easy|]); destruct (IH ((i, snd c, o) :: past) (next o)) as [Etotal Etime];
    simpl in Etotal, Etime; now rewrite IHa, ?Etotal, ?Etime.
Qed.

Section Spreading.
  (** From the states of C, the policy mu ends and never leaves C. *)
  Variables (m : model) (mu : policy) (C : nat -> bool) (rank : nat -> nat).
  Hypotheses (Hm : is_model m) (Hmu : is_policy m mu).
  Hypothesis Hlate : forall i, is_goal m i = false -> C i = true ->
    lowers rank i (taken m mu i) = true /\ forall o, In o (taken m mu i) -> C (next o) = true.

  Lemma falling_is_unbounded nu i : is_policy m nu -> C i = true -> falls m nu i ->
    (forall i, is_goal m i = false -> C i = true -> forall o, In o (taken m nu i) -> C (next o) = true) -> is_unbounded m i.
  Proof using All.
    intros Hnu Hi Hfalls Hearly x. destruct (ranks_bound m mu C (fun _ => false) rank Hm Hmu) as (late & H0 & Hbound); [easy | auto |].
    destruct (Hfalls (late - x)) as [n Hn]. exists (switch nu mu n). split; [now apply (switch_competes m nu mu C rank)|].
    intros eps Heps. exists n. intros k Hk. specialize (Hn n (le_n n)). replace k with (n + (k - n))%nat by lia.
    pose proof (switch_total m nu mu C n Hm Hnu Hearly late (k - n) H0 Hbound n [] i eq_refl Hi). lra.
  Qed.

  Lemma ending_together (a : action) : (forall o, In o a -> C (next o) = true) ->
    exists b, forall o k, In o a -> time m (always mu) [] (next o) k <= b.
  Proof using All.
    induction a as [|x a IH]; intros H; [now exists 0|]. destruct IH as [b Hb]; [auto with datatypes|].
    destruct (ranks_end_soon_where m mu rank (fun i => C i = true) (next x)) as [_ [|[c Hc]]]; auto with datatypes; [easy|].
    destruct (Qlt_le_dec b c); [exists c | exists b]; intros o k [<- | Ho]; specialize (Hc k); try specialize (Hb o k Ho); lra.
  Qed.

  (** Take one step by nu. If that leads to the state j go on as sigma would from there, and otherwise by mu. *)
  Definition via (nu : policy) (j : nat) (sigma : strategy) : strategy := fun past =>
    match rev past with
    | [] => always nu past
    | first :: later => (if (next (snd first) =? j)%nat then sigma else always mu) (rev later)
    end.

  Lemma unbounded_spreads nu i o : is_policy m nu -> is_goal m i = false -> (forall o, In o (taken m nu i) -> C (next o) = true) ->
    In o (taken m nu i) -> is_unbounded m (next o) -> is_unbounded m i.
  Proof using All.
    intros Hnu G HC Ho Hunbounded x. pose proof (row_is_law m nu Hm Hnu i G) as Hlaw. pose proof (proj1 Hlaw o Ho) as Hp.
    set (a := taken m nu i) in *. destruct (ranks_bound m mu C (fun _ => false) rank Hm Hmu) as (b & _ & Hb); [easy | auto |].
    destruct (bounded_above (fun y => y) [(expect a cost + b - x) / probability o]) as (y & Hy0 & Hy).
    specialize (Hy _ (or_introl eq_refl)). apply (Qmult_le_l _ _ _ Hp) in Hy. rewrite Qmult_div_r in Hy by lra.
    destruct (Hunbounded (b - y - 1)) as (sigma & [Hsigma [|[soon Hsoon]]] & Hcheap); [easy|].
    set (tau := via nu (next o) sigma). set (rest z := if (next z =? next o)%nat then sigma else always mu).
    assert (Hrest : forall z, forall past, tau (past ++ [(i, nu i, z)]) = rest z past)
      by (intros; unfold tau, via; now rewrite rev_unit, rev_involutive).
    pose proof (fun z k => after_start m _ _ _ (Hrest z) k [] (next z)) as Hafter. cbn [app] in Hafter.
    assert (Hstage : forall f, stage m tau [] i f == expect a (fun z => f [(i, nu i, z)] z))
      by (intros; unfold stage, tau, via, a, taken; cbn [rev always weigh fold_right fst snd]; ring).
    exists tau. split; [split; [|right]|].
    - intros past. unfold tau, via. destruct (rev past); [|destruct (_ =? _)%nat; [apply Hsigma|]]; now apply always_is_strategy.
    - destruct (ending_together a HC) as [ends Hends]. exists (1 + soon + ends).
      pose proof (Hsoon O) as Hsoon0. pose proof (Hends o O Ho) as Hends0. simpl in Hsoon0, Hends0.
      intros [|k]; cbn [time]; [lra|]. rewrite Hstage. set (g z := 1 + _).
      enough (1 * expect a g + 0 * expect a g + - (1 + soon + ends) <= 0 * expect a g) by lra.
      apply expect_keeps; [easy|]. intros z Hz%(Hends z k). unfold g. rewrite (proj2 (Hafter z k)). unfold rest.
      specialize (Hsoon k). destruct (Nat.eqb_spec (next z) (next o)) as [-> |]; lra.
    - intros eps Heps. destruct (Hcheap 1 eq_refl) as [K HK]. exists (S K). intros [|k] Hk; [lia|]. specialize (HK k ltac:(lia)).
      cbn [total]. rewrite Hstage. set (g z := cost z + _). set (gap z := if (next z =? next o)%nat then y else 0).
      assert (Hone : probability o * gap o <= expect a gap)
        by (apply expect_one_term; try easy; intros z; unfold gap; now destruct (_ =? _)%nat).
      unfold gap at 1 in Hone. rewrite Nat.eqb_refl in Hone.
      enough (1 * expect a g + 1 * expect a gap + - b <= 1 * expect a cost) by lra.
      apply expect_keeps; [easy|]. intros z Hz%HC%(Hb _ k). unfold g, gap. rewrite (proj1 (Hafter z k)). unfold rest.
      destruct (Nat.eqb_spec (next z) (next o)) as [-> |]; [|rewrite total_is_J]; lra.
  Qed.
End Spreading.

(** A side of a claim tells for each state how its cost compares with all numbers: Gt for +∞, Lt for −∞, or Eq. *)
Definition where_is (sign : comparison) (side : nat -> comparison) (i : nat) : bool :=
  match sign, side i with Gt, Gt | Lt, Lt | Eq, Eq => true | _, _ => false end.
Definition infinite_alike m (side other : nat -> comparison) :=
  rule "infinite-alike" (every_state m (fun i => where_is (side i) other i)).

Section Infinite.
  Variables (m : model) (given : bool) (mu : policy) (side other : nat -> comparison) (lower upper : nat -> Q).
  Variables (rank descent : nat -> nat) (classes : list class).
  Notation doomed := (where_is Gt side).
  Notation unbounded := (where_is Lt side).

  Definition descends i a :=
    is_safe doomed a && existsb (fun o => unbounded (next o) && (descent (next o) <? descent i)%nat) a.
  Definition gainful_class (c : class) :=
    rules_of_class m c (directory c) "unbounded-gain" true ++ [rule "unbounded-gain" (negb given && forallb unbounded (states_in c))].

  Definition check_infinite_values :=
    let holders := holding m classes in
    finite_rules m given mu doomed unbounded rank lower upper ++ flat_map gainful_class classes ++
    [rule "unbounded-rank" (every_state m (fun i =>
       negb (unbounded i) || match holders i with [] => existsb (descends i) (actions m i) | _ => true end));
     infinite_alike m side other].

  Theorem infinite_values_sound : accepted check_infinite_values -> has_bounds_or_infinities m given mu doomed unbounded lower upper.
  Proof.
    intros [Hfinite [Hclasses H]%accepted_app]%accepted_app.
    apply (finite_rules_suffice _ _ _ _ _ _ _ _ Hfinite). revert Hfinite H. unfold finite_rules. each_rule.
    intros (Hm%model_law_sound & _ & _ & [Hmu Hsafe]%every_taken_holds & [_ Hrank]%every_taken_holds & _) (Hdescends & _).
    set (C i := negb (doomed i)). assert (HC : forall i, unbounded i = true -> C i = true) by (intros i; unfold C, where_is; now destruct (side i)).
    assert (Hlate : forall i, is_goal m i = false -> C i = true ->
                    lowers rank i (taken m mu i) = true /\ forall o, In o (taken m mu i) -> C (next o) = true).
    { intros i G D%negb_true_iff. specialize (Hsafe i G). specialize (Hrank i G). rewrite D in Hsafe, Hrank.
      split; [easy | exact (proj1 (forallb_forall _ _) Hsafe)]. }
    intros i Hi _. revert Hi. induction i as [i IH] using (Wf_nat.induction_ltof1 _ descent).
    intros Hi%(every_state_holds _ _ _ Hdescends) U. rewrite U in Hi. destruct (holding m classes i) eqn:E; cbn [negb orb] in Hi.
    - assert (G : is_goal m i = false) by (unfold is_goal; now destruct (actions m i)).
      apply first_passing_passes in Hi. pose proof (first_passing_is_policy m descends) as Hnu. set (nu := first_passing _ _) in *.
      apply andb_true_iff in Hi as [Hstays (o & Ho & [Uo Hlower%Nat.ltb_lt]%andb_true_iff)%existsb_exists].
      destruct (IH (next o) Hlower); [now apply (Hm i _ (row_is_action m nu Hnu i G)) | easy |]. split; [easy|].
      apply (unbounded_spreads m mu C rank Hm Hmu Hlate nu i o); try easy. exact (proj1 (forallb_forall _ _) Hstays).
    - apply holding_sound in E as (c & [Hc H]%(accepted_each _ _ _ Hclasses)%accepted_app & Hin). revert H. each_rule.
      rewrite forallb_forall. intros ([Hgiven%negb_true_iff Hinside] & _). split; [easy|].
      destruct (class_is_loop _ _ _ (directory_lists c) _ _ Hc) as [_ Hloop].
      set (nu j := if is_member (directory c) j then column (directory c) choice_of O j else mu j).
      assert (Hnu : is_policy m nu)
        by (intros j G; unfold nu; destruct is_member eqn:M; [now apply Hloop, directory_lists | now apply Hmu]).
      apply (falling_is_unbounded m mu C rank Hm Hmu Hlate nu); auto.
      + apply (class_is_cheap _ _ _ (directory_lists c) _ _ nu Hc); try easy. intros j Hj%directory_lists. unfold nu. now rewrite Hj.
      + intros j G Cj o. unfold taken, nu. destruct is_member eqn:M; [|now apply Hlate].
        intros Ho. apply HC, Hinside, (Hloop j); [now apply directory_lists | easy].
  Qed.
End Infinite.
