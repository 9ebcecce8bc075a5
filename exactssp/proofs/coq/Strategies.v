(** What ranks and slacks say about strategies that use the history and chance. *)

From ExactSSP Require Import Rules Chains.

Lemma count_nonnegative k : 0 <= count k.
Proof. unfold count, Qle. simpl. lia. Qed.

Lemma vanishes (s : nat -> Q) c bound : 0 < c -> (forall k, c * count k * s k <= bound) ->
  forall b eps, 0 <= b -> 0 < eps -> eventually (fun k => b * s k <= eps).
Proof.
  intros Hc H b eps Hb Heps. destruct (multiples_grow (c * eps) ltac:(nra) (b * bound + 1)) as [K HK].
  exists K. intros k Hk%HK. specialize (H k). pose proof (count_nonnegative k).
  assert (0 <= c * count k) by nra. assert (b * (c * count k * s k) <= b * bound) by nra.
  apply Qnot_lt_le. intros Hlarge. assert (c * count k * eps <= c * count k * (b * s k)) by nra. lra.
Qed.

Lemma power_decays d k : 0 <= d <= 1 -> 0 <= power d k /\ (1 - d) * count k * power d k + power d k <= 1.
Proof.
  intros Hd. induction k as [|k [Hp IH]]; [change (count 0) with 0; simpl; lra|].
  rewrite count_S. simpl. split; [nra|]. pose proof (count_nonnegative k).
  assert (0 <= (1 - d) * (1 - d)) by nra. assert (0 <= (count k + 1) * power d k) by nra.
  assert (0 <= (1 - d) * (1 - d) * ((count k + 1) * power d k)) by now apply Qmult_le_0_compat. lra.
Qed.

(** Every action that the strategy may take has the property P. *)
Definition uses m (sigma : strategy) (P : nat -> action -> Prop) : Prop :=
  forall past i c, is_goal m i = false -> In c (sigma past i) -> P i (nth (snd c) (actions m i) []).

Lemma always_is_strategy m mu : is_policy m mu -> is_strategy m (always mu).
Proof. intros H past i G. split; [easy|]. intros c [<- | []]. split; [easy | now apply H]. Qed.

Lemma always_uses m mu test : every_taken m mu test = true -> uses m (always mu) (fun i a => test i a = true).
Proof. intros [_ H]%every_taken_holds past i c G [<- | []]. now apply H. Qed.

Lemma any_uses m sigma test : is_strategy m sigma -> every_pair m test = true -> uses m sigma (fun i a => test i a = true).
Proof. intros Hsigma H past i c G Hc. apply (every_pair_holds m), nth_In; [easy | now apply (Hsigma past i G)]. Qed.

Lemma stage_at_goal m sigma past i f : is_goal m i = true -> stage m sigma past i f == 0.
Proof.
  unfold stage, is_goal. destruct (actions m i); [intros _ | easy].
  induction (sigma past i) as [|[w [|u]] l IH]; simpl in *; lra.
Qed.

Lemma stage_scales m sigma past i s f g :
  (forall u o, In o (nth u (actions m i) []) -> f ((i, u, o) :: past) o == s * g ((i, u, o) :: past) o) ->
  stage m sigma past i f == s * stage m sigma past i g.
Proof.
  intros H. unfold stage. induction (sigma past i) as [|[w u] l IH]; simpl; [ring|]. rewrite IH. specialize (H u).
  enough (expect (nth u (actions m i) []) (fun o => f ((i, u, o) :: past) o)
          == s * expect (nth u (actions m i) []) (fun o => g ((i, u, o) :: past) o)) as -> by ring.
  clear IH. induction (nth _ _ _) as [|o a IH]; simpl; [|rewrite IH, H by auto with datatypes]; ring.
Qed.

(** The two notions of the cost of a policy agree. *)
Lemma total_is_J m mu k : forall past i, total m 1 (always mu) past i k == J m mu i k.
Proof.
  induction k as [|k IH]; intros past i; [easy|]. cbn [total J]. unfold stage, taken. cbn [always weigh fold_right fst snd].
  rewrite Qplus_0_r, Qmult_1_l. induction (nth _ _ _) as [|o a IHa]; simpl; [|rewrite IHa, IH]; ring.
Qed.

Section Strategy.
  Variables (m : model) (sigma : strategy).
  Hypotheses (Hmodel : is_model m) (Hstrategy : is_strategy m sigma).

  (** A stage keeps linear inequalities. *)
  Lemma stage_keeps_here past i e r u x f g s t : is_goal m i = false ->
    (forall c, In c (sigma past i) -> let a := nth (snd c) (actions m i) [] in x <= r * expect a e + u /\
       forall o, In o a -> (next o < size m)%nat ->
       r * e o + u <= s * f ((i, snd c, o) :: past) o + t * g ((i, snd c, o) :: past) o) ->
    x <= s * stage m sigma past i f + t * stage m sigma past i g.
  Proof.
    intros G Heach. destruct (Hstrategy past i G) as [Hsum Hchances].
    rewrite <- (Qmult_1_r x), <- Hsum. clear Hsum. unfold stage.
    induction (sigma past i) as [|c l IH]; simpl; [lra|].
    specialize (IH (fun c H => Heach c (or_intror H)) (fun c H => Hchances c (or_intror H))).
    destruct (Hchances c (or_introl eq_refl)) as [Hw Hu], (Heach c (or_introl eq_refl)) as [Hx Hpoint].
    destruct (Hmodel i _ (nth_In _ [] Hu)) as [Hlaw Hnext]. set (a := nth (snd c) _ _) in *.
    assert (- s * expect a (fun o => f ((i, snd c, o) :: past) o) + - t * expect a (fun o => g ((i, snd c, o) :: past) o) + u
            <= - r * expect a e) as Hmean
      by (apply expect_keeps; [easy | intros o Ho; specialize (Hpoint o Ho (Hnext o Ho)); lra]).
    assert (x <= s * expect a (fun o => f ((i, snd c, o) :: past) o) + t * expect a (fun o => g ((i, snd c, o) :: past) o))
      as Hone by lra.
    apply (Qmult_le_l _ _ _ Hw) in Hone. lra.
  Qed.

  Lemma stage_keeps P past i e r u x f g s t : is_goal m i = false -> uses m sigma P ->
    (forall a, P i a -> x <= r * expect a e + u) ->
    (forall past o, (next o < size m)%nat -> r * e o + u <= s * f past o + t * g past o) ->
    x <= s * stage m sigma past i f + t * stage m sigma past i g.
  Proof. intros G Huses Hx Hpoint. apply (stage_keeps_here past i e r u); [easy|]. intros c Hc. split; eauto. Qed.

  Lemma stage_above past i x f g s t : is_goal m i = false -> (forall past o, x <= s * f past o + t * g past o) ->
    x <= s * stage m sigma past i f + t * stage m sigma past i g.
  Proof.
    intros G H. apply (stage_keeps (fun _ _ => True) past i cost 0 x); try easy; [intros; lra|].
    intros later o _. specialize (H later o). lra.
  Qed.

  (** The probability of not having reached a goal after k more stages. *)
  Fixpoint running (past : history) (i k : nat) : Q :=
    match k with
    | O => if is_goal m i then 0 else 1
    | S k => stage m sigma past i (fun past o => running past (next o) k)
    end.

  Lemma running_at_most_1 k : forall past i, running past i k <= 1.
  Proof.
    induction k as [|k IH]; intros past i; simpl; destruct (is_goal m i) eqn:G; rewrite ?stage_at_goal by easy; try lra.
    set (f := fun past o => running past (next o) k).
    enough (-1 <= -1 * stage m sigma past i f + 0 * stage m sigma past i f) by lra.
    apply stage_above; [easy|]. intros later o. specialize (IH later (next o)). unfold f. lra.
  Qed.

  Lemma running_within_time k : forall past i, count k * running past i k <= time m sigma past i k.
  Proof.
    induction k as [|k IH]; intros past i; [change (count 0) with 0; cbn [time]; lra|]. rewrite count_S. simpl.
    destruct (is_goal m i) eqn:G; [rewrite !stage_at_goal by easy; lra|].
    enough (0 <= 1 * stage m sigma past i (fun past o => 1 + time m sigma past (next o) k)
                 + - (count k + 1) * stage m sigma past i (fun past o => running past (next o) k)) by lra.
    apply stage_above; [easy|]. intros later o.
    specialize (IH later (next o)). pose proof (running_at_most_1 k later (next o)). lra.
  Qed.

  Lemma remainder_vanishes d i : 0 <= d <= 1 -> competes m d sigma i ->
    forall b eps, 0 <= b -> 0 < eps -> eventually (fun k => b * (power d k * running [] i k) <= eps).
  Proof.
    intros Hd [_ [Hless | [bound Hbound]]].
    - apply (vanishes _ (1 - d) 1); [lra|]. intros k. destruct (power_decays d k Hd).
      pose proof (running_at_most_1 k [] i). pose proof (count_nonnegative k).
      assert (0 <= (1 - d) * count k * power d k) by (repeat apply Qmult_le_0_compat; lra). nra.
    - apply (vanishes _ 1 bound); [lra|]. intros k. destruct (power_decays d k Hd). pose proof (count_nonnegative k).
      assert (0 <= (1 - d) * count k * power d k) by (repeat apply Qmult_le_0_compat; lra).
      assert (Hp : power d k <= 1) by lra. pose proof (Hbound O) as Hzero. simpl in Hzero.
      assert (Hr : count k * running [] i k <= bound) by (eapply Qle_trans; [apply running_within_time | apply Hbound]).
      assert (power d k * (count k * running [] i k) <= power d k * bound) by nra. nra.
  Qed.

  (** With [sign] = 1 the values bound the cost from below, and with −1 from above. Runs stay where [good] holds. *)
  Theorem slacks_bound_where (good : history -> nat -> Prop) d sign v : 0 <= d <= 1 ->
    (forall i, (i < size m)%nat -> is_goal m i = true -> v i == 0) ->
    (forall past i c, good past i -> is_goal m i = false -> In c (sigma past i) -> let a := nth (snd c) (actions m i) [] in
       0 <= sign * excess d v i a /\ forall o, In o a -> good ((i, snd c, o) :: past) (next o)) ->
    forall i, (i < size m)%nat -> good [] i -> competes m d sigma i ->
    at_least (fun k => sign * total m d sigma [] i k) (sign * v i).
  Proof.
    intros Hd Hgoal Hslack. destruct (bounded_above (fun i => sign * v i) (inside m)) as (b & Hb0 & Hb).
    assert (Hnear : forall k past i, (i < size m)%nat -> good past i ->
                    sign * v i <= sign * total m d sigma past i k + b * power d k * running past i k).
    { induction k as [|k IH]; intros past i Hi Hgood; simpl;
        (destruct (is_goal m i) eqn:G; [rewrite ?stage_at_goal, (Hgoal i Hi G) by easy; lra|]).
      - apply inside_iff, Hb in G. lra.
      - apply (stage_keeps_here past i (fun o => cost o + d * v (next o)) sign 0); [easy|].
        intros c [Hsign Hnext]%(Hslack past i c Hgood G). split; [unfold excess in Hsign; lra|].
        intros o Ho%Hnext Hrange. apply (IH _ _ Hrange), (Qmult_le_compat_r _ _ d) in Ho; lra. }
    intros i Hi Hgood Hcompetes eps Heps. destruct (remainder_vanishes d i Hd Hcompetes b eps Hb0 Heps) as [K HK].
    exists K. intros k Hk%HK. specialize (Hnear k [] i Hi Hgood). lra.
  Qed.

  Theorem slacks_bound d sign v : 0 <= d <= 1 -> (forall i, (i < size m)%nat -> is_goal m i = true -> v i == 0) ->
    uses m sigma (fun i a => 0 <= sign * excess d v i a) ->
    forall i, (i < size m)%nat -> competes m d sigma i -> at_least (fun k => sign * total m d sigma [] i k) (sign * v i).
  Proof.
    intros Hd Hgoal Hslack i Hi. apply (slacks_bound_where (fun _ _ => True)); try easy. intros past j c _ G Hc. split; eauto.
  Qed.
End Strategy.

Theorem lowering_competes m sigma rank (C : nat -> Prop) i : is_model m -> is_strategy m sigma -> C i ->
  uses m sigma (fun i a => C i -> lowers rank i a = true /\ forall o, In o a -> C (next o)) -> competes m 1 sigma i.
Proof.
  intros Hm Hsigma Hi Hrank. split; [easy | right]. destruct (drift m Hm rank) as (f & c & Hc & Hf & Hdrift).
  assert (Htime : forall k past i, C i -> c * time m sigma past i k + f i <= 1).
  { induction k as [|k IH]; intros past j Hj; pose proof (Hf j); simpl; [lra|].
    destruct (is_goal m j) eqn:G; [rewrite stage_at_goal by easy; lra|].
    set (g := fun past o => 1 + time m sigma past (next o) k).
    enough (f j - 1 <= - c * stage m sigma past j g + 0 * stage m sigma past j g) by lra.
    apply (stage_keeps_here m _ Hm Hsigma past j (fun o => f (next o)) 1 (- 1 - c)); [easy|]. intros x Hx a.
    destruct (Hrank past j x G Hx Hj) as [Hlowers Hnext]. split.
    - apply Hdrift in Hlowers; [fold a in Hlowers; lra | now apply nth_In, (Hsigma past j G)].
    - intros o Ho%Hnext%(IH ((j, snd x, o) :: past)) _. unfold g. lra. }
  exists (1 / c). intros k. specialize (Htime k [] i Hi). specialize (Hf i). apply Qle_shift_div_l; lra.
Qed.

Theorem ranks_end_soon_where m mu rank (C : nat -> Prop) i : is_model m -> is_policy m mu -> C i ->
  (forall i, C i -> is_goal m i = false -> lowers rank i (taken m mu i) = true /\ forall o, In o (taken m mu i) -> C (next o)) ->
  competes m 1 (always mu) i.
Proof.
  intros Hm Hmu Hi Hrank. apply (lowering_competes m _ rank C); auto using always_is_strategy.
  intros past j c G [<- | []] Hj. now apply Hrank.
Qed.

Theorem ranks_end_soon m mu rank i : is_model m -> every_taken m mu (lowers rank) = true -> competes m 1 (always mu) i.
Proof. intros Hm [Hmu H]%every_taken_holds. apply (ranks_end_soon_where m mu rank (fun _ => True)); auto. Qed.
