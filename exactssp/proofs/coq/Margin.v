(** The claim margin: how far costs and probabilities may move before Lemma 3.5 fails. *)

From ExactSSP Require Import Rules Chains AllProper Divergence Branches WorstSlack Loops.

(** * The rules *)

Definition every_branch m (test : Q -> bool) :=
  every_pair m (fun _ a => forallb (fun c => test (fst c)) (branches (spot m) a)).

Definition is_least_branch m (delta0 : option Q) :=
  match delta0 with
  | None => every_branch m (Qle_bool 1)
  | Some least => is_less least 1 && every_branch m (Qle_bool least) && negb (every_branch m (is_less least))
  end.

Definition is_at_most (x y : option Q) :=
  match x, y with _, None => true | Some x, Some y => Qle_bool x y | None, Some _ => false end.

(** A closed set, by a test of membership and one of its members, with its actions and a potential. *)
Record limiting_loop := { loop_states : nat -> bool; loop_member : nat; loop_actions : policy; loop_potential : nat -> Q }.

Definition limit_rules m (upper : option Q) (limit : limiting_loop) :=
  let (loop, member, nu, h) := limit in
  [rule "no-goal" (no_goal m loop member);
   rule "loop-closed" (every_taken m nu (stays loop));
   rule "margin-upper" match upper with
     | Some delta => every_taken m nu (fun i a => negb (loop i) || Qle_bool (worst_slack delta h i a) 0)
     | None => false
     end].

Definition check_margin m (delta0 lower upper : option Q) level h (limit : option limiting_loop) assumption :=
  [rule "model-law" (model_law m);
   rule "margin-delta0" (is_least_branch m delta0);
   rule "margin-order" (negb (is_at_most lower (Some 0)) && is_at_most lower upper && is_at_most upper delta0 &&
                        if limit then true else is_at_most delta0 upper);
   rule "level" (every_pair m (keeps_level level));
   rule "margin-lower" (every_pair m (fun i a => lowers level i a ||
     match lower with Some delta => Qle_bool 0 (worst_slack delta h i a) | None => false end))] ++
  match limit with Some limit => limit_rules m upper limit | None => [] end ++
  [rule "margin-assumption" (proves_assumption m assumption)].

(** * Perturbed models *)

Lemma variant_goals related m other i : is_variant related m other -> is_goal other i = is_goal m i.
Proof. intros (_ & _ & H). destruct (H i) as [E _]. unfold is_goal. now destruct (actions m i), (actions other i). Qed.

Lemma variant_policy related m other mu : is_variant related m other -> is_policy m mu -> is_policy other mu.
Proof. intros H Hmu i G. rewrite (variant_goals _ _ _ i H) in G. rewrite (proj1 (proj2 (proj2 H) i)). now apply Hmu. Qed.

Lemma is_near_itself m delta a : 0 <= delta -> is_near m delta a a.
Proof. intros H. repeat split; try easy; apply Qabs_Qle_condition; lra. Qed.

(** At some states, a policy's actions can be replaced by any that are near them. *)
Lemma perturbed_at m delta (changed : nat -> bool) mu (b : nat -> action) : is_model m -> 0 <= delta ->
  (forall i, changed i = true -> (mu i < length (actions m i))%nat ->
     is_law (b i) /\ (forall o, In o (b i) -> (next o < size m)%nat) /\ is_near m delta (taken m mu i) (b i)) ->
  exists other, is_perturbed m delta other /\
  forall i, (mu i < length (actions m i))%nat -> taken other mu i = if changed i then b i else taken m mu i.
Proof.
  intros Hm Hdelta Hb. set (new := fun i u => if changed i && (u =? mu i) then b i else action_at m i u).
  set (other := {| size := size m; listed i := map (new i) (seq 0 (length (actions m i))) |}).
  assert (E : forall i, actions other i = map (new i) (seq 0 (length (actions m i))))
    by (intros i; unfold actions at 1; cbn [size listed other]; unfold actions; now destruct (_ <? _)).
  assert (Hat : forall i u, (u < length (actions m i))%nat -> action_at other i u = new i u).
  { intros i u Hu. unfold action_at. rewrite E, (nth_indep _ _ (new i O)), map_nth, seq_nth; now rewrite ?map_length, ?seq_length. }
  assert (Hnew : forall i u, (u < length (actions m i))%nat ->
    is_law (new i u) /\ (forall o, In o (new i u) -> (next o < size m)%nat) /\ is_near m delta (action_at m i u) (new i u)).
  { intros i u Hu. unfold new. destruct (_ && _) eqn:C; [apply andb_true_iff in C as [C ->%Nat.eqb_eq]; now apply Hb|].
    destruct (Hm i _ (nth_In _ [] Hu)). auto using is_near_itself. }
  exists other. split; [split; [|split; [easy|]]|].
  - intros i a. rewrite E. intros (u & <- & [_ Hu]%in_seq)%in_map_iff. now destruct (Hnew i u Hu) as (? & ? & _).
  - intros i. split; [now rewrite E, map_length, seq_length|]. intros u Hu. rewrite Hat by easy. now apply Hnew.
  - intros i Hi%Hat. unfold new in Hi. now rewrite Nat.eqb_refl, andb_true_r in Hi.
Qed.

(** * delta0 *)

Definition is_small m (delta : Q) := forall i a j, In a (actions m i) -> 0 < chance m a j < 1 -> delta < chance m a j.

Lemma small_keeps_transitions m delta : is_model m -> is_small m delta -> keeps_transitions m delta.
Proof.
  intros Hm Hsmall other (Hother & _ & H) i u j Hj. destruct (H i) as [Hlength Hnear].
  destruct (le_lt_dec (length (actions m i)) u) as [Hu | Hu]; [unfold action_at in Hj; now rewrite nth_overflow in Hj|].
  pose proof (nth_In _ [] Hu) as Ha. destruct (Hnear u Hu) as [_ Hchances]. rewrite <- Hlength in Hu.
  destruct (Hm i _ Ha) as [Hlaw _], (Hother i _ (nth_In _ [] Hu)) as [Hnew _].
  fold (action_at m i u) (action_at other i u) in *. set (a := action_at m i u) in *. set (b := action_at other i u) in *.
  destruct (Qlt_le_dec (chance m a j) 1) as [Hless | Hcertain].
  - destruct (Hchances j) as [?%Qabs_Qle_condition _]. specialize (Hsmall i a j Ha (conj Hj Hless)). lra.
  - apply Qnot_le_lt. intros Hgone. destruct (proj1 (chance_below_one m b j Hnew)) as (o & Ho & Helse); [lra|].
    assert (Hold : 0 < chance m a (spot m (next o))) by (apply Hchances, chance_positive; eauto).
    apply chance_positive in Hold as (x & E & Hx); [|easy]. apply (Qle_not_lt _ _ Hcertain), chance_below_one; [easy|].
    exists x. now rewrite E.
Qed.

(** A branch of at most delta can be led to another one. *)
Lemma keeping_transitions_is_small m delta : is_model m -> keeps_transitions m delta -> is_small m delta.
Proof.
  intros Hm Hkeeps i a j Ha [Hj Hless]. apply Qnot_le_lt. intros Hdelta. destruct (Hm i a Ha) as [Hlaw Hrange].
  apply chance_below_one in Hless as (x & Hx & Helse); [|easy]. destruct (In_nth _ _ [] Ha) as (u & Hu & Eu).
  change (action_at m i u = a) in Eu.
  set (divert := fun o => to (if spot m (next o) =? j then next x else next o) (probability o) (cost o)).
  assert (Hmean : forall f, expect (map divert a) f = expect a (fun o => f (divert o)))
    by (intros f; clear; induction a as [|o a IH]; simpl; [|rewrite IH]; easy).
  assert (Hchance : forall k, chance m (map divert a) k == chance m a k + (only_at k (spot m (next x)) - only_at k j) * chance m a j).
  { intros k. unfold chance. rewrite Hmean, <- expect_plus. apply expect_same. intros o _. unfold only_at. simpl.
    destruct (Nat.eqb_spec (spot m (next o)) j) as [-> |]; ring. }
  destruct (perturbed_at m delta (Nat.eqb i) (fun _ => u) (fun _ => map divert a) Hm) as (other & Hother & Htaken); [lra | |].
  - intros ? <-%Nat.eqb_eq _. change (taken m _ i) with (action_at m i u). rewrite Eu. split; [|split; [|split]].
    + split; [intros ? (o & <- & Ho)%in_map_iff; apply (proj1 Hlaw o Ho) | rewrite Hmean; apply Hlaw].
    + intros ? (o & <- & Ho)%in_map_iff. simpl. destruct (_ =? _); auto.
    + rewrite Hmean. change (fun o => cost (divert o)) with cost. apply Qabs_Qle_condition. lra.
    + intros k. rewrite Hchance, Qabs_Qle_condition. unfold only_at.
      destruct (Nat.eqb_spec (spot m (next x)) k), (j =? k); (split; [lra|]); try lra; intros _; apply chance_positive; eauto.
  - specialize (Hkeeps other Hother i u j). specialize (Htaken i Hu). rewrite Nat.eqb_refl in Htaken.
    change (taken other _ i) with (action_at other i u) in Htaken. rewrite Htaken, Eu, Hchance in Hkeeps. unfold only_at in Hkeeps.
    rewrite Nat.eqb_refl, (proj2 (Nat.eqb_neq _ _) Helse) in Hkeeps. lra.
Qed.

Lemma every_branch_holds m test i a j : is_model m -> every_branch m test = true -> In a (actions m i) -> 0 < chance m a j ->
  exists p, p == chance m a j /\ test p = true.
Proof.
  intros Hm H Ha Hj. apply (every_pair_holds _ _ i a) in H; [|easy]. destruct (branches_add_up (spot m) a) as (_ & Hkeys & Hmass).
  apply chance_positive, Hkeys, in_map_iff in Hj as (c & <- & Hc); [|now apply (Hm i)].
  exists (fst c). split; [now apply Hmass | apply (proj1 (forallb_forall _ _) H c Hc)].
Qed.

Lemma some_branch_fails m test : is_model m -> every_branch m test = false ->
  exists i a j p, In a (actions m i) /\ 0 < chance m a j /\ p == chance m a j /\ test p = false.
Proof.
  intros Hm (i & a & Ha & (c & Hc & Hfails)%forallb_fails)%some_pair_fails.
  destruct (branches_add_up (spot m) a) as (_ & Hkeys & Hmass). exists i, a, (snd c), (fst c).
  repeat split; [easy | | now apply Hmass | easy]. apply chance_positive; [now apply (Hm i) | now apply Hkeys, in_map].
Qed.

Lemma small_is_below_least m delta0 delta : is_model m -> is_least_branch m delta0 = true ->
  (is_small m delta <-> is_below delta delta0).
Proof.
  intros Hm. destruct delta0 as [least|]; simpl.
  - intros [[Hone%is_less_iff Hall]%andb_true_iff Hsome%negb_true_iff]%andb_true_iff. split.
    + intros Hsmall. apply some_branch_fails in Hsome as (i & a & j & p & Ha & Hj & E & Hp); [|easy].
      apply negb_false_iff, Qle_bool_iff in Hp. specialize (Hsmall i a j Ha). lra.
    + intros Hless i a j Ha [Hj _]. destruct (every_branch_holds _ _ i a j Hm Hall Ha Hj) as (p & E & ?%Qle_bool_iff). lra.
  - intros Hall. split; [easy|]. intros _ i a j Ha [Hj ?].
    destruct (every_branch_holds _ _ i a j Hm Hall Ha Hj) as (p & E & ?%Qle_bool_iff). lra.
Qed.

(** * The two ends *)

Lemma below_lower_diverges m delta level h mu : is_model m -> is_policy m mu -> ~ proper m mu ->
  every_pair m (keeps_level level) = true ->
  (forall i a, In a (actions m i) -> lowers level i a = false -> exists lower, delta < lower /\ 0 <= worst_slack lower h i a) ->
  exists x, forall other, is_perturbed m delta other -> tends_to_infinity (J other mu x).
Proof.
  intros Hm Hmu Himproper Hlevel Hworst.
  destruct (improper_has_inner_set m mu level Hm Hmu Himproper) as (x & D & Hx & Hincl & Hclosed & Hinner).
  { intros i G. now apply (every_pair_holds m), row_is_action. }
  exists x. intros other Hother. pose proof (variant_policy _ _ _ mu Hother Hmu) as Hsame.
  assert (HG : forall i, In i D -> is_goal m i = false) by (intros i Hi; now apply inside_iff, Hincl).
  assert (Hpair : forall i, In i D -> is_law (taken m mu i) /\ is_law (taken other mu i) /\
                  avoids_goals m (taken m mu i) /\ is_near m delta (taken m mu i) (taken other mu i)).
  { intros i Hi. pose proof (HG i Hi) as G. split; [now apply row_is_law|].
    split; [apply row_is_law; [apply Hother | easy | now rewrite (variant_goals _ _ _ i Hother)]|].
    split; [intros o Ho; eauto | now apply Hother, Hmu]. }
  apply (positive_slacks_diverge other mu D h x (proj1 Hother) Hsame); [| |easy|].
  - intros i Hi%HG. apply inside_iff. now rewrite (variant_goals _ _ _ i Hother).
  - intros i o Hi Ho. destruct (Hpair i Hi) as (Ha & Hb & Hinside & Hnear).
    destruct (near_successors _ _ _ _ o Ha Hb Hinside Hnear Ho) as (y & <- & ?). eauto.
  - intros i Hi. destruct (Hpair i Hi) as (Ha & Hb & Hinside & Hnear).
    destruct (Hworst i _ (row_is_action m mu Hmu i (HG i Hi)) (Hinner i Hi)) as (lower & Hless & Hslack).
    pose proof (worst_slack_is_least m delta lower h i _ _ Ha Hb Hinside Hnear (Qlt_le_weak _ _ Hless)). lra.
Qed.

(** The loop under its worst perturbation, completed by a proper policy, costs +∞ from nowhere. *)
Lemma limit_is_not_admissible m upper limit delta : assumption_holds m -> accepted (limit_rules m (Some upper) limit) ->
  0 <= upper <= delta -> ~ admissible m delta.
Proof.
  destruct limit as [loop member nu h]. unfold limit_rules. each_rule.
  intros (Hm & (pi & Hpi & Hproper) & _) (Hloop & [Hnu Hstays]%every_taken_holds & [_ Hworst]%every_taken_holds & _)
    Hupper [Hsmall%keeping_transitions_is_small Hdiverges]; [|easy].
  destruct (proper_has_rank m pi Hm Hpi Hproper) as [rank Hrank]. set (mu := fun i => if loop i then nu i else pi i).
  assert (Hmu : is_policy m mu) by (intros i G; unfold mu; destruct (loop i); auto).
  assert (Etaken : forall i, taken m mu i = if loop i then taken m nu i else taken m pi i)
    by (intros i; unfold taken, mu; now destruct (loop i)).
  destruct (Hdiverges mu Hmu) as [x Hx].
  { apply (staying_is_improper m mu loop member); try easy. intros i G%Hstays. rewrite Etaken. unfold stays in *. now destruct (loop i). }
  destruct (finite_choice [] (fun i b => loop i = true -> is_goal m i = false ->
    is_law b /\ is_near m delta (taken m nu i) b /\ excess 1 h i b <= 0 /\
    forall o, In o b -> loop (next o) = true /\ is_goal m (next o) = false) (size m)) as [b Hb].
  { intros i _. destruct (loop i) eqn:L, (is_goal m i) eqn:G; try now exists [].
    pose proof (row_is_action m nu Hnu i G) as Ha. pose proof (proj1 (Hm i _ Ha)) as Hlaw.
    pose proof (fun o => loop_stays_inside m loop member i _ o Hm Hloop Ha (Hstays i G) L) as Hnext.
    assert (Hinside : avoids_goals m (taken m nu i)) by (intros o; apply Hnext).
    destruct (worst_slack_is_attained m upper h i _ Hlaw Hinside (proj1 Hupper)) as (b & Hb & Hnear & E).
    { intros j Hj%(Hsmall i _ j Ha). lra. }
    exists b. intros _ _. split; [easy|]. split; [|split].
    - destruct Hnear as [? Hchances]. split; [lra|]. intros j. destruct (Hchances j). split; [lra | easy].
    - specialize (Hworst i G). rewrite L in Hworst. rewrite E. now apply Qle_bool_iff.
    - intros o Ho. destruct (near_successors _ _ _ _ o Hlaw Hb Hinside Hnear Ho) as (y & <- & ?). auto. }
  destruct (perturbed_at m delta loop mu b Hm) as (other & Hother & Htaken); [lra | |].
  { intros i L Hi. assert (G : is_goal m i = false) by (unfold is_goal; now destruct (actions m i)).
    destruct (Hb i (in_range m i G) L G) as (? & ? & _ & Hnext). rewrite Etaken, L.
    split; [easy|]. split; [|easy]. intros o Ho. now apply in_range, Hnext. }
  apply (cheap_loop_is_bounded other mu loop h rank x (proj1 Hother) (variant_policy _ _ _ _ Hother Hmu)); [|now apply Hx].
  intros i G. rewrite (variant_goals _ _ _ i Hother) in G. rewrite (Htaken i (Hmu i G)), Etaken.
  destruct (loop i) eqn:L; [|now apply Hrank]. destruct (Hb i (in_range m i G) L G) as (_ & _ & ? & Hnext).
  split; [easy|]. intros o. rewrite (variant_goals _ _ _ _ Hother). apply Hnext.
Qed.

Lemma is_below_more x y z : is_at_most y z = true -> is_below x y -> is_below x z.
Proof. destruct y, z; simpl; try easy. intros ?%Qle_bool_iff. lra. Qed.

Theorem margin_sound m delta0 lower upper level h limit assumption :
  accepted (check_margin m delta0 lower upper level h limit assumption) -> has_margin m delta0 lower upper.
Proof.
  unfold accepted, check_margin. rewrite 2 forallb_app. each_rule.
  intros ((Hm%model_law_sound & Hleast & [[[Hpositive Hlower] Hupper] Hreaches] & Hlevel & Hworst & _)
    & Hlimit & Hholds%proves_assumption_holds & _).
  split; [easy|]. intros delta Hdelta. assert (Hkeeps : keeps_transitions m delta <-> is_below delta delta0).
  { rewrite <- (small_is_below_least m) by easy. split; auto using small_keeps_transitions, keeping_transitions_is_small. }
  split; [easy|]. split.
  - intros Hbelow. split; [apply Hkeeps; eauto using is_below_more|]. intros mu Hmu Himproper.
    apply (below_lower_diverges m delta level h); try easy. intros i a Ha Hinner.
    apply (every_pair_holds _ _ i a) in Hworst; [|easy]. cbv beta in Hworst. rewrite Hinner in Hworst.
    destruct lower as [lower|]; [|easy]. exists lower. split; [easy | now apply Qle_bool_iff].
  - intros Hadmissible. destruct limit as [limit|]; [|now apply (is_below_more _ _ _ Hreaches), Hkeeps, Hadmissible].
    destruct upper as [upper|]; [|easy]. apply Qnot_le_lt. intros Hbeyond.
    apply (limit_is_not_admissible m upper limit delta); try easy. split; [|easy].
    apply Qlt_le_weak, (is_below_more 0 _ _ Hlower). destruct lower; [now apply is_less_iff | easy].
Qed.
