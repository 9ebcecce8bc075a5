(** The claim horizon. The rules do the backward induction themselves, in integers over one denominator. *)

From ExactSSP Require Import Rules Tables Chains Strategies.

(** * Lower bounds *)

Section Induction.
  (** A run collects the [gain] of each outcome, and [final] where it stops or its steps are used up. *)
  Variables (m : model) (stops : nat -> bool) (final : nat -> Z) (gain : outcome -> Q) (greatest : bool).

  Definition numbers_of (a : action) : list Q := mean a gain :: map probability a.
  Definition common_denominator : positive :=
    let widen common x := Z.lcm common (Zpos (Qden x)) in
    Z.to_pos (fold_left (fun common i => fold_left widen (flat_map numbers_of (actions m i)) common) (seq 0 (size m)) 1%Z).

  Variable common : positive.
  Definition scaled (x : Q) : Z := Qnum x * Zpos common / Zpos (Qden x).
  Definition is_scaled (x : Q) := Qeq_bool x (scaled x # common).

  (** An action in integers: its expected gain, and the weight of each successor. *)
  Definition row : Type := Z * list (Z * nat).
  Definition row_of (a : action) : row := (scaled (mean a gain), map (fun o => (scaled (probability o), next o)) a).

  (** Values are numerators over [unit]. The worth of an action is one over [unit * common]. *)
  Definition worth (v : nat -> Z) (unit : positive) (r : row) : Z :=
    fold_left (fun sum term => sum + fst term * v (snd term))%Z (snd r) (fst r * Zpos unit)%Z.
  Definition best (f : row -> Z) (rows : list row) : Z :=
    match rows with
    | [] => 0
    | first :: others => fold_left (fun x r => if greatest then Z.max x (f r) else Z.min x (f r)) others (f first)
    end.
  Definition backed_up (rows : nat -> list row) v unit i : Z :=
    if stops i then final i * Zpos (unit * common) else best (worth v unit) (rows i).

  (** With [rounds], each step rounds down to the same unit. Once a step changes nothing, no later one does.
      [back] stands for [backed_up], since OCaml turns a call into a jump only if it has few arguments. *)
  Fixpoint induct (rounds : bool) (back : (nat -> Z) -> positive -> nat -> Z) (steps : nat) (v : nat -> Z) (unit : positive) : nat -> Q :=
    match steps with
    | O => fun i => v i # unit
    | S steps =>
        let after := stored (size m) 0%Z (fun i =>
          if rounds then back v unit i / Zpos common else back v unit i)%Z in
        if every_state m (fun i => after i =? if rounds then v i else v i * Zpos common)%Z then fun i => v i # unit
        else induct rounds back steps after (if rounds then unit else unit * common)
    end.

  Definition confirms (steps : nat) (rounding : option positive) (lower : nat -> Q) : bool :=
    let rows := tabulate (size m) (fun i => map row_of (actions m i)) in
    let unit := match rounding with Some unit => unit | None => 1%positive end in
    let found := induct (if rounding then true else false) (backed_up rows) steps (fun i => final i * Zpos unit)%Z unit in
    every_pair m (fun _ a => forallb is_scaled (numbers_of a)) && every_state m (fun i => Qle_bool (lower i) (found i)).

  Variable payoff : strategy -> history -> nat -> nat -> Q.
  Hypotheses (Hm : is_model m) (Hstops : forall i, stops i = false -> is_goal m i = false).
  Hypothesis Hlast : forall sigma past i, payoff sigma past i O == inject_Z (final i).
  Hypothesis Hstep : forall sigma past i k, payoff sigma past i (S k) ==
    if stops i then inject_Z (final i) else stage m sigma past i (fun past o => gain o + payoff sigma past (next o) k).

  (** After any n steps, k more are worth at least v: to all who play as some strategy does, or if not [greatest] to all. *)
  Definition secures (k : nat) (v : nat -> Q) := forall n, exists sigma, is_strategy m sigma /\
    forall tau, is_strategy m tau -> (greatest = true -> forall past, (n <= length past)%nat -> tau past = sigma past) ->
    forall past i, length past = n -> (i < size m)%nat -> v i <= payoff tau past i k.

  Definition backs (u : nat -> Q) (i : nat) (x : Q) :=
    let is_enough a := x <= expect a (fun o => gain o + u (next o)) in
    if stops i then x <= inject_Z (final i)
    else if greatest then exists a, In a (actions m i) /\ is_enough a else forall a, In a (actions m i) -> is_enough a.

  Lemma backs_less u i x y : backs u i y -> x <= y -> backs u i x.
  Proof using.
    clear. unfold backs. intros H Hless. destruct (stops i); [lra|].
    destruct greatest; [destruct H as (a & ? & ?); exists a; split; [easy | lra] | intros a Ha%H; lra].
  Qed.

  Lemma secures_one_more k u v : secures k u -> (forall i, (i < size m)%nat -> backs u i (v i)) -> secures (S k) v.
  Proof using Hm Hstops Hstep.
    intros Hu Hbacks n. destruct (Hu (S n)) as (sigma & Hsigma & Hlater).
    set (test := fun i a => Qle_bool (v i) (expect a (fun o => gain o + u (next o)))).
    exists (fun past => if (length past =? n)%nat then always (first_passing m test) past else sigma past). split.
    { intros past. destruct (_ =? _)%nat; [apply always_is_strategy, first_passing_is_policy | apply Hsigma]. }
    intros tau Htau Hsame past i E Hi%Hbacks. rewrite Hstep. unfold backs in Hi. destruct (stops i) eqn:G; [easy|]. apply Hstops in G.
    set (g := fun past o => gain o + _). enough (v i <= 1 * stage m tau past i g + 0 * stage m tau past i g) by lra.
    apply (stage_keeps_here m tau Hm Htau past i (fun o => gain o + u (next o)) 1 0); [easy|]. intros x Hx a. split.
    - enough (v i <= expect a (fun o => gain o + u (next o))) by lra.
      destruct greatest; [|now apply Hi, nth_In, (Htau past i G)].
      rewrite Hsame, E, Nat.eqb_refl in Hx by (easy || lia). destruct Hx as [<- | []].
      apply Qle_bool_iff, (first_passing_passes m test), existsb_exists. destruct Hi as (b & ? & ?%Qle_bool_iff). eauto.
    - intros o _ Ho. enough (u (next o) <= payoff tau ((i, snd x, o) :: past) (next o) k) by (unfold g; lra).
      apply Hlater; simpl; auto. intros Hgreatest later H. rewrite Hsame by (easy || lia). destruct (Nat.eqb_spec (length later) n); [lia | easy].
  Qed.

  Lemma best_spec f first others : let x := best f (first :: others) in
    (exists r, In r (first :: others) /\ x = f r) /\ (greatest = false -> forall r, In r (first :: others) -> (x <= f r)%Z).
  Proof using.
    clear. cbn [best]. induction others as [|r l [(s & Hs & E) Hleast]] using rev_ind.
    - split; [exists first; simpl; auto | now intros _ r [<- | []]].
    - rewrite fold_left_app, app_comm_cons. cbn [fold_left]. set (x := fold_left _ _ _) in *. setoid_rewrite in_app_iff. split.
      + assert (let y := if greatest then Z.max x (f r) else Z.min x (f r) in y = f s \/ y = f r) as [|] by (destruct greatest; simpl; lia);
          [exists s | exists r]; auto with datatypes.
      + intros G t [Ht%(Hleast G) | [<- | []]]; rewrite G; lia.
  Qed.

  Lemma worth_is_expected v unit a : forallb is_scaled (numbers_of a) = true ->
    worth v unit (row_of a) # (unit * common) == expect a (fun o => gain o + (v (next o) # unit)).
  Proof using.
    clear. intros [Hgain%Qeq_bool_iff H]%andb_true_iff. unfold worth, row_of. cbn [fst snd].
    assert (E : scaled (mean a gain) * Zpos unit # (unit * common) == expect a gain).
    { rewrite <- (mean_is_expect a gain gain) by easy. rewrite Hgain at 2. unfold Qeq. cbn [Qnum Qden]. lia. }
    revert E. generalize (scaled (mean a gain) * Zpos unit)%Z. intros sum E.
    transitivity ((sum # unit * common) - expect a gain + expect a (fun o => gain o + (v (next o) # unit))); [|lra].
    clear E Hgain. revert sum. induction a as [|o a IH]; intros sum; [simpl; ring|].
    apply andb_true_iff in H as [Hp%Qeq_bool_iff H]. cbn [map fold_left fst snd]. rewrite (IH H).
    assert (E : sum + scaled (probability o) * v (next o) # unit * common
                == (sum # unit * common) + (scaled (probability o) # common) * (v (next o) # unit))
      by (unfold Qeq, Qplus, Qmult; cbn [Qnum Qden]; lia).
    rewrite E, <- Hp. unfold expect. cbn [fold_right]. ring.
  Qed.

  Section Rows.
    Variable rows : nat -> list row.
    Hypothesis Hrows : forall i, rows i = map row_of (actions m i).
    Hypothesis Hscaled : every_pair m (fun _ a => forallb is_scaled (numbers_of a)) = true.

    Lemma backed_up_backs v unit i : backs (fun j => v j # unit) i (backed_up rows v unit i # unit * common).
    Proof using Hstops Hrows Hscaled.
      clear - Hstops Hrows Hscaled. unfold backs, backed_up. destruct (stops i) eqn:G; [unfold Qle; cbn [Qnum Qden inject_Z]; lia|].
      apply Hstops in G. pose proof (fun a Ha => worth_is_expected v unit a (every_pair_holds _ _ i a Hscaled Ha)) as Hworth.
      rewrite Hrows. unfold is_goal in G. destruct (actions m i) as [|first others]; [easy|].
      destruct (best_spec (worth v unit) (row_of first) (map row_of others)) as [(r & Hr & E) Hleast].
      change (row_of first :: map row_of others) with (map row_of (first :: others)) in *. set (x := best _ _) in *. clearbody x.
      destruct greatest.
      - apply in_map_iff in Hr as (a & <- & Ha). exists a. split; [easy|]. rewrite E, Hworth by easy. lra.
      - intros a Ha. rewrite <- Hworth by easy. apply Z.mul_le_mono_nonneg_r; [easy|]. now apply Hleast, in_map.
    Qed.

    Lemma induct_secures rounds steps : forall k v unit, secures k (fun i => v i # unit) -> secures (steps + k) (induct rounds (backed_up rows) steps v unit).
    Proof using Hm Hstops Hstep Hrows Hscaled.
      induction steps as [|steps IH]; intros k v unit Hv; [easy|]. cbn [induct]. set (after := stored _ _ _).
      assert (Hafter : forall i, (i < size m)%nat -> backs (fun j => v j # unit) i (after i # if rounds then unit else unit * common)).
      { intros i Hi. apply (backs_less _ _ _ _ (backed_up_backs v unit i)). unfold after. rewrite stored_eq by easy.
        destruct rounds; [|lra]. pose proof (Z.mul_div_le (backed_up rows v unit i) (Zpos common) eq_refl).
        unfold Qle. cbn [Qnum Qden]. nia. }
      clearbody after. destruct every_state eqn:Hfixed; [|rewrite Nat.add_succ_comm; now apply IH, (secures_one_more _ _ _ Hv)].
      clear IH. induction (S steps) as [|n IH]; [easy|]. apply (secures_one_more _ _ _ IH). intros i Hi.
      apply (backs_less _ _ _ _ (Hafter i Hi)). apply (every_state_holds _ _ _ Hfixed), Z.eqb_eq in Hi as ->.
      destruct rounds; unfold Qle; cbn [Qnum Qden]; lia.
    Qed.
  End Rows.

  Lemma confirms_suffices steps rounding lower : confirms steps rounding lower = true ->
    let holds sigma := forall i, (i < size m)%nat -> lower i <= payoff sigma [] i steps in
    if greatest then exists sigma, is_strategy m sigma /\ holds sigma else forall sigma, is_strategy m sigma -> holds sigma.
  Proof using All.
    unfold confirms. set (unit := match rounding with Some u => u | None => _ end). set (rows := tabulate _ _).
    intros [Hscaled Hlower]%andb_true_iff. cbv zeta.
    destruct (induct_secures rows (tabulate_eq _ _) Hscaled (if rounding then true else false) steps O
                (fun i => final i * Zpos unit)%Z unit) with (n := O) as (sigma & Hsigma & H).
    { intros n. exists (always (first_passing m (fun _ _ => true))). split; [apply always_is_strategy, first_passing_is_policy|].
      intros. rewrite Hlast. unfold Qle. cbn [Qnum Qden inject_Z]. lia. }
    rewrite Nat.add_0_r in H. set (found := induct _ _ _ _ _) in *. clearbody found.
    destruct greatest; [exists sigma; split; [easy|] | intros tau Htau]; intros i Hi;
      (eapply Qle_trans; [apply Qle_bool_iff, (every_state_holds _ _ _ Hlower Hi) | now apply H]).
  Qed.
End Induction.

(** * Both bounds. The upper one is a lower one with all signs turned. *)

Definition horizon_rules m stops final gain greatest steps rounding (lower upper : nat -> Q) :=
  let common := common_denominator m gain in
  [rule "model-law" (model_law m);
   rule "horizon-value" (confirms m stops final gain greatest common steps rounding lower &&
     confirms m stops (fun i => - final i)%Z (fun o => - gain o) (negb greatest) common steps rounding (fun i => - upper i))].

Lemma horizon_rules_suffice m stops final gain greatest steps rounding lower upper payoff :
  accepted (horizon_rules m stops final gain greatest steps rounding lower upper) ->
  (forall i, stops i = false -> is_goal m i = false) -> (forall sigma past i, payoff sigma past i O == inject_Z (final i)) ->
  (forall sigma past i k, payoff sigma past i (S k) ==
     if stops i then inject_Z (final i) else stage m sigma past i (fun past o => gain o + payoff sigma past (next o) k)) ->
  has_best m greatest (fun sigma i => payoff sigma [] i steps) lower upper.
Proof.
  unfold horizon_rules. each_rule. intros (Hm%model_law_sound & [Hlower Hupper] & _) Hstops Hlast Hstep.
  apply (confirms_suffices _ _ _ _ _ _ payoff) in Hlower; try easy.
  apply (confirms_suffices _ _ _ _ _ _ (fun sigma past i k => - payoff sigma past i k)) in Hupper; try easy.
  - split; [easy|]. split; [now destruct greatest|]. destruct greatest; cbn [negb] in Hupper.
    + intros sigma Hsigma i Hi%(Hupper sigma Hsigma). lra.
    + destruct Hupper as (sigma & ? & H). exists sigma. split; [easy|]. intros i Hi%H. lra.
  - intros. now rewrite Hlast, inject_Z_opp.
  - intros. rewrite Hstep, inject_Z_opp. destruct (stops i); [easy|]. symmetry.
    transitivity (-1 * stage m sigma past i (fun past o => gain o + payoff sigma past (next o) k)); [apply stage_scales; intros|]; lra.
Qed.

Definition check_reach_within m steps greatest (target avoid : nat -> bool) rounding :=
  horizon_rules m (fun i => target i || avoid i || is_goal m i) (fun i => if target i then 1 else 0)%Z (fun _ => 0) greatest steps rounding.

Theorem reach_within_sound m steps greatest target avoid rounding lower upper :
  accepted (check_reach_within m steps greatest target avoid rounding lower upper) ->
  has_reach_within m steps greatest target avoid lower upper.
Proof.
  intros H. apply (horizon_rules_suffice _ _ _ _ _ _ _ _ _ (reached m target avoid) H).
  - now intros i [_ ?]%orb_false_iff.
  - intros. simpl. now destruct (target i), (avoid i).
  - intros. cbn [reached]. destruct (target i), (avoid i); try easy. destruct (is_goal m i) eqn:G; [now apply stage_at_goal|].
    cbn [orb]. rewrite <- (Qmult_1_l (stage _ _ _ _ (fun _ _ => 0 + _))). apply stage_scales. intros. ring.
Qed.

Definition check_total_of m steps greatest rounding := horizon_rules m (is_goal m) (fun _ => 0%Z) cost greatest steps rounding.

Theorem total_of_sound m steps greatest rounding lower upper :
  accepted (check_total_of m steps greatest rounding lower upper) -> has_total_of m steps greatest lower upper.
Proof.
  intros H. apply (horizon_rules_suffice _ _ _ _ _ _ _ _ _ (total m 1) H); try easy.
  intros. cbn [total]. destruct (is_goal m i) eqn:G; [now apply stage_at_goal|].
  symmetry. rewrite <- (Qmult_1_l (stage _ _ _ _ (fun _ _ => _ + 1 * _))). apply stage_scales. intros. ring.
Qed.
