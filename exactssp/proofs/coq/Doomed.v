(** Values of +∞, and the finite values beside them. Unbounded.v adds those of −∞. *)

From ExactSSP Require Import Rules Chains Strategies Enclosure.

Section Doomed.
  Variables (m : model) (given : bool) (mu : policy) (doomed unbounded : nat -> bool) (rank : nat -> nat) (lower upper : nat -> Q).

  Definition every_usable := if given then every_taken m mu else every_pair m.
  Definition is_safe (a : action) := forallb (fun o => negb (doomed (next o))) a.
  Definition stays_doomed i a := negb (doomed i)
    || existsb (fun o => doomed (next o) && (rank (next o) <? rank i)%nat) a
    || forallb (fun o => doomed (next o) && (rank (next o) <=? rank i)%nat) a.
  Definition is_no_better i a := doomed i || unbounded i || negb (is_safe a) || Qle_bool 0 (slack 1 lower i a).
  Definition stays_bounded i a := doomed i || unbounded i || negb (is_safe a) || forallb (fun o => negb (unbounded (next o))) a.

  Definition finite_rules :=
    [rule "model-law" (model_law m);
     rule "goal-value" (goal_value m lower && goal_value m upper && every_state m (fun i => negb (doomed i && is_goal m i)));
     rule "doomed" (every_usable stays_doomed);
     rule "policy-safe" (every_taken m mu (fun i a => doomed i || is_safe a));
     rule "policy-rank" (every_taken m mu (fun i a => doomed i || lowers rank i a));
     rule "bounded" (every_usable stays_bounded);
     rule "bellman-slack" (every_usable is_no_better);
     rule "bound-slack" (every_taken m mu (fun i a => doomed i || unbounded i || Qle_bool (slack 1 upper i a) 0))].
End Doomed.

Lemma weigh_one_term l f c : (forall c, In c l -> 0 < fst c /\ 0 <= f (snd c)) ->
  0 <= weigh l f /\ (In c l -> fst c * f (snd c) <= weigh l f).
Proof.
  induction l as [|x l IH]; simpl; intros H; [easy|].
  destruct (IH (fun c Hc => H c (or_intror Hc))) as [H0 H1], (H x (or_introl eq_refl)).
  split; [|intros [<- | Hc%H1]]; nra.
Qed.

Section Ending.
  Variables (m : model) (sigma : strategy).
  Hypotheses (Hm : is_model m) (Hsigma : is_strategy m sigma).

  Definition ends_soon past i := exists bound, forall k, time m sigma past i k <= bound.

  Lemma stage_nonnegative past i f : (forall past o, 0 <= f past o) -> 0 <= stage m sigma past i f.
  Proof.
    intros H. destruct (is_goal m i) eqn:G; [now rewrite stage_at_goal|].
    enough (0 <= 1 * stage m sigma past i f + 0 * stage m sigma past i f) by lra.
    apply stage_above; try easy. intros later o. specialize (H later o). lra.
  Qed.

  Lemma time_nonnegative k : forall past i, 0 <= time m sigma past i k.
  Proof.
    induction k as [|k IH]; intros; [easy|]. cbn [time].
    apply stage_nonnegative. intros later o. specialize (IH later (next o)). lra.
  Qed.

  Lemma running_nonnegative k : forall past i, 0 <= running m sigma past i k.
  Proof. induction k as [|k IH]; intros; simpl; [now destruct (is_goal m i) | now apply stage_nonnegative]. Qed.

  (** Whatever has a positive chance to follow must end soon too. *)
  Lemma ends_soon_later past i c o : ends_soon past i -> is_goal m i = false -> In c (sigma past i) ->
    In o (nth (snd c) (actions m i) []) -> ends_soon ((i, snd c, o) :: past) (next o).
  Proof.
    intros [bound Hbound] G Hc Ho. destruct (Hsigma past i G) as [_ Hchances].
    assert (Hlaw : forall c, In c (sigma past i) -> is_law (nth (snd c) (actions m i) []))
      by (intros x [_ Hx]%Hchances; apply (Hm i _ (nth_In _ [] Hx))).
    pose proof (proj1 (Hchances c Hc)) as Hw. pose proof (proj1 (Hlaw c Hc) o Ho) as Hp.
    exists (bound / (fst c * probability o)). intros k. specialize (Hbound (S k)). cbn [time] in Hbound. unfold stage in Hbound.
    set (f := fun u o => 1 + time m sigma ((i, u, o) :: past) (next o) k).
    assert (Hf : forall u o, 0 <= f u o) by (intros u x; pose proof (time_nonnegative k ((i, u, x) :: past) (next x)); unfold f; lra).
    destruct (weigh_one_term (sigma past i) (fun u => expect (nth u (actions m i) []) (f u)) c) as [_ Hone].
    { intros x Hx. split; [now apply Hchances|]. set (a := nth _ _ _).
      enough (0 * expect a cost + 0 * expect a cost + 0 <= 1 * expect a (f (snd x))) by lra.
      apply expect_keeps; [now apply Hlaw | intros y _; specialize (Hf (snd x) y); lra]. }
    specialize (Hone Hc). pose proof (expect_one_term _ (f (snd c)) o (Hlaw c Hc) (Hf _) Ho) as Hterm.
    apply (Qmult_le_l _ _ _ Hw) in Hterm. unfold f in *. assert (0 < fst c * probability o) by nra.
    apply Qle_shift_div_l; [easy | lra].
  Qed.

  (** From a doomed state, the chance never to end is at least p^rank, for the least probability p. *)
  Lemma doomed_keeps_running doomed rank : (forall i, (i < size m)%nat -> doomed i = true -> is_goal m i = false) ->
    uses m sigma (fun i a => stays_doomed doomed rank i a = true) ->
    forall past i, (i < size m)%nat -> doomed i = true -> exists chance, 0 < chance /\ forall k, chance <= running m sigma past i k.
  Proof.
    intros Hgoals Huses.
    destruct (least_positive probability (flat_map (fun i => concat (actions m i)) (inside m))) as (p & Hp & Hleast).
    set (e := fun o => if doomed (next o) then power p (rank (next o)) else 0).
    assert (He : forall o, 0 <= e o) by (intros o; pose proof (power_range p (rank (next o)) Hp); unfold e; destruct doomed; lra).
    assert (H : forall k past i, (i < size m)%nat -> doomed i = true -> power p (rank i) <= running m sigma past i k).
    { induction k as [|k IH]; intros past i Hi D; pose proof (Hgoals i Hi D) as G; simpl; [rewrite G; now apply power_range|].
      set (g := fun past o => running m sigma past (next o) k).
      enough (power p (rank i) <= 1 * stage m sigma past i g + 0 * stage m sigma past i g) by lra.
      apply (stage_keeps_here m sigma Hm Hsigma past i e 1 0); [easy|]. intros c Hc a. split.
      - assert (Ha : In a (actions m i)) by now apply nth_In, (Hsigma past i G). destruct (Hm i a Ha) as [Hlaw _].
        specialize (Huses past i c G Hc). unfold stays_doomed in Huses. rewrite D in Huses.
        apply orb_prop in Huses as [(o & Ho & [Do Hfalls%Nat.ltb_lt]%andb_true_iff)%existsb_exists | Hstays].
        + assert (p <= probability o)
            by (apply Hleast; [apply in_flat_map; exists i; rewrite in_concat, inside_iff; eauto | now apply Hlaw]).
          pose proof (expect_one_term a e o Hlaw He Ho) as Hterm. specialize (He o). apply (power_falls p _ _ Hp) in Hfalls.
          replace (power p (rank (next o))) with (e o) in Hfalls by (unfold e; now rewrite Do). nra.
        + enough (0 * expect a e + 0 * expect a e + power p (rank i) <= 1 * expect a e) by lra.
          apply expect_keeps; [easy|]. rewrite forallb_forall in Hstays.
          intros o [Do [Hfalls | E]%Nat.leb_le%Nat.lt_eq_cases]%Hstays%andb_true_iff; unfold e; rewrite Do; [|rewrite E; lra].
          apply (power_falls p _ _ Hp) in Hfalls. pose proof (power_range p (rank (next o)) Hp). nra.
      - intros o _ Ho. unfold e, g. specialize (IH ((i, snd c, o) :: past) _ Ho).
        pose proof (running_nonnegative k ((i, snd c, o) :: past) (next o)).
        destruct (doomed (next o)); [specialize (IH eq_refl)|]; lra. }
    intros past i Hi D. exists (power p (rank i)). split; [now apply power_range | auto].
  Qed.

  Lemma doomed_never_ends doomed rank : (forall i, (i < size m)%nat -> doomed i = true -> is_goal m i = false) ->
    uses m sigma (fun i a => stays_doomed doomed rank i a = true) ->
    forall past i, (i < size m)%nat -> doomed i = true -> ~ ends_soon past i.
  Proof.
    intros Hgoals Huses past i Hi D [bound Hbound].
    destruct (doomed_keeps_running doomed rank Hgoals Huses past i Hi D) as (chance & Hchance & H).
    destruct (multiples_grow chance Hchance (bound + 1)) as [K HK].
    specialize (HK K (le_n K)). specialize (Hbound K). specialize (H K).
    pose proof (running_within_time m sigma Hm Hsigma K past i). pose proof (count_nonnegative K). nra.
  Qed.
End Ending.

Lemma finite_rules_suffice m given mu doomed unbounded rank lower upper :
  accepted (finite_rules m given mu doomed unbounded rank lower upper) ->
  (forall i, (i < size m)%nat -> doomed i = false -> unbounded i = true -> given = false /\ is_unbounded m i) ->
  has_bounds_or_infinities m given mu doomed unbounded lower upper.
Proof.
  unfold finite_rules. each_rule. intros (Hm%model_law_sound & [[Hlower Hupper] Hgoals] & Hdoomed & [Hmu Hsafe]%every_taken_holds
    & [_ Hrank]%every_taken_holds & Hbounded & Hbellman & [_ Hbound]%every_taken_holds & _) Hunbounded.
  assert (Huses : forall test sigma, every_usable m given mu test = true -> is_strategy m sigma ->
                  (given = true -> sigma = always mu) -> uses m sigma (fun i a => test i a = true)).
  { intros test sigma H Hsigma E. destruct given; [rewrite E by easy; now apply always_uses | now apply any_uses]. }
  assert (Hnever : forall sigma, is_strategy m sigma -> (given = true -> sigma = always mu) ->
                   forall past i, (i < size m)%nat -> doomed i = true -> ~ ends_soon m sigma past i).
  { intros sigma Hsigma E. apply (doomed_never_ends m sigma Hm Hsigma doomed rank); [|now apply Huses].
    intros i Hi%(every_state_holds _ _ _ Hgoals) D. rewrite D in Hi. now apply negb_true_iff. }
  assert (Hclosed : forall i, doomed i = false -> is_goal m i = false -> forall o, In o (taken m mu i) -> doomed (next o) = false).
  { intros i D G%Hsafe o Ho. rewrite D in G. now apply negb_true_iff, (proj1 (forallb_forall _ _) G). }
  split; [easy|]. intros i Hi. destruct (doomed i) eqn:D; [intros sigma E [Hsigma [| Hends]]; [easy | now apply (Hnever sigma Hsigma E [] i)]|].
  destruct (unbounded i) eqn:U; [now apply Hunbounded|].
  assert (Hcompetes : competes m 1 (always mu) i).
  { apply (ranks_end_soon_where m mu rank (fun i => doomed i = false)); try easy.
    intros j Dj G. split; [|now apply Hclosed]. specialize (Hrank j G). now rewrite Dj in Hrank. }
  assert (Hbelow : forall sigma, (given = true -> sigma = always mu) -> competes m 1 sigma i -> at_least (total m 1 sigma [] i) (lower i)).
  { intros sigma E Hc eps Heps. pose proof Hc as [Hsigma [| Hends]]; [easy|].
    assert (Hfinite : forall past j, (j < size m)%nat -> ends_soon m sigma past j -> doomed j = false)
      by (intros past j Hj H; apply not_true_iff_false; intros Dj; now apply (Hnever sigma Hsigma E past j)).
    destruct (slacks_bound_where m sigma Hm Hsigma (fun past j => ends_soon m sigma past j /\ unbounded j = false)
      1 1 lower ltac:(lra) (goal_value_sound _ _ Hlower))
      with (i := i) (eps := eps) as [K HK]; try easy; [|exists K; intros k Hk%HK; lra].
    intros past j c [Hj Uj] G Hchoice a. pose proof (fun o => ends_soon_later m sigma Hm Hsigma past j c o Hj G Hchoice) as Hlater.
    pose proof (Huses _ sigma Hbellman Hsigma E past j c G Hchoice) as H.
    pose proof (Huses _ sigma Hbounded Hsigma E past j c G Hchoice) as Hstays.
    fold a in H, Hstays. unfold is_no_better in H. unfold stays_bounded in Hstays.
    assert (Ha : is_safe doomed a = true).
    { apply forallb_forall. intros o Ho. apply negb_true_iff. refine (Hfinite _ _ _ (Hlater o Ho)).
      apply (Hm j a); [now apply nth_In, (Hsigma past j G) | easy]. }
    rewrite Ha, Uj, (Hfinite past j (in_range m j G) Hj) in H, Hstays. apply Qle_bool_iff in H.
    split; [rewrite <- slack_is_excess; lra|].
    intros o Ho. split; [now apply Hlater | now apply negb_true_iff, (proj1 (forallb_forall _ _) Hstays)]. }
  split; [easy|]. split; [now apply Hbelow|]. split; [|intros -> sigma; now apply Hbelow].
  intros eps Heps.
  destruct (slacks_bound_where m _ Hm (proj1 Hcompetes) (fun _ i => doomed i = false /\ unbounded i = false)
    1 (-1) upper ltac:(lra) (goal_value_sound _ _ Hupper))
    with (i := i) (eps := eps) as [K HK]; try easy; [|exists K; intros k Hk%HK; lra].
  intros past j c [Dj Uj] G Hchoice.
  pose proof (Huses _ _ Hbounded (proj1 Hcompetes) (fun _ => eq_refl) past j c G Hchoice) as Hstays.
  destruct Hchoice as [<- | []]. cbn [snd] in *. fold (taken m mu j) in *. unfold stays_bounded in Hstays.
  specialize (Hbound j G). specialize (Hsafe j G). rewrite Dj in Hsafe. simpl in Hsafe. rewrite Dj, Uj in Hbound, Hstays.
  rewrite Hsafe in Hstays. apply Qle_bool_iff in Hbound. split; [rewrite <- slack_is_excess; lra|].
  intros o Ho. split; [now apply (Hclosed j) | now apply negb_true_iff, (proj1 (forallb_forall _ _) Hstays)].
Qed.

Definition check_doomed m given mu doomed := finite_rules m given mu doomed (fun _ => false).

Theorem doomed_sound m given mu doomed rank lower upper : accepted (check_doomed m given mu doomed rank lower upper) ->
  has_bounds_or_infinities m given mu doomed (fun _ => false) lower upper.
Proof. intros H. now apply (finite_rules_suffice _ _ _ _ _ _ _ _ H). Qed.
