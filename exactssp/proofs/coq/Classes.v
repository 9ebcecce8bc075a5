(** Classes, and what their gain says about the cost of a policy that has them. *)

From ExactSSP Require Import Rules Tables Sums Chains Strategies.

(** * Invariant distributions *)

(** What leaves each state in one stage, and what arrives. *)
Definition flows (row : nat -> action) (shares : lottery) : lottery :=
  flat_map (fun c => (- fst c, snd c) :: map (fun o => (fst c * probability o, next o)) (row (snd c))) shares.

Lemma weigh_flows row shares f :
  weigh (flows row shares) f == weigh shares (fun i => expect (row i) (fun o => f (next o))) - weigh shares f.
Proof.
  induction shares as [|[w i] l IH]; simpl; [ring|]. fold (flows row l).
  induction (row i) as [|o a IHa]; simpl in *; lra.
Qed.

Lemma weigh_above l f x : (forall c, In c l -> 0 < fst c /\ x <= f (snd c)) -> x * weigh l (fun _ => 1) <= weigh l f.
Proof.
  induction l as [|c l IH]; simpl; intros H; [lra|].
  specialize (IH (fun c Hc => H c (or_intror Hc))). destruct (H c (or_introl eq_refl)). nra.
Qed.

(** * Costs that stay bounded *)

Section Bounded.
  Variables (m : model) (mu : policy).
  Hypotheses (Hm : is_model m) (Hmu : is_policy m mu).
  Notation row := (taken m mu).

  Definition bounded (i : nat) : Prop := exists b, forall k, J m mu i k <= b.

  Lemma J_splits i k : J m mu i (S k) == expect (row i) cost + expect (row i) (fun o => J m mu (next o) k).
  Proof using. simpl. induction (row i) as [|o a IH]; simpl; [|rewrite IH]; ring. Qed.

  Lemma bounded_together l : (forall i, In i l -> bounded i) -> exists b, 0 <= b /\ forall i k, In i l -> J m mu i k <= b.
  Proof using.
    induction l as [|j l IH]; intros H; [now exists 0|].
    destruct IH as (b & Hb & IH); [intuition|]. destruct (H j (or_introl eq_refl)) as [c Hc].
    destruct (Qlt_le_dec b c); [exists c | exists b]; (split; [lra|]);
      intros i k [<- | Hi]; specialize (Hc k); try specialize (IH i k Hi); lra.
  Qed.

  Lemma steps_are_small s : exists g, forall k i, s * (J m mu i k - J m mu i (S k)) <= g.
  Proof using Hm Hmu.
    destruct (bounded_above (fun i => s * (0 - J m mu i 1)) (inside m)) as (g & Hg0 & Hg). exists g.
    induction k as [|k IH]; intros i; (destruct (is_goal m i) eqn:G; [rewrite !(fun k => proj1 (at_goal m mu i k G)); lra|]).
    - now apply Hg, inside_iff.
    - enough (s * J m mu i (S k) + - s * J m mu i (S (S k)) + - g <= 0 * expect (row i) cost) by lra.
      apply (expect_keeps (row i) (fun o => cost o + J m mu (next o) k) (fun o => cost o + J m mu (next o) (S k)));
        [now apply row_is_law | intros o _; specialize (IH (next o)); lra].
  Qed.

  (** If a rank leads to states whose cost keeps near a sequence with small steps, all costs keep near it. *)
  Lemma ranks_keep_near (C : nat -> Prop) rank s y g b : y O = 0 -> 0 <= b -> (forall k, s * (y k - y (S k)) <= g) ->
    (forall i, C i -> (forall k, s * J m mu i k <= s * y k + b) \/
                      is_goal m i = false /\ lowers rank i (row i) = true /\ forall o, In o (row i) -> C (next o)) ->
    exists near, forall i k, C i -> s * J m mu i k <= s * y k + near.
  Proof using Hm Hmu.
    intros Hy Hb Hg HC. destruct (drift m Hm rank) as (f & c & Hc & Hf & Hdrift).
    destruct (bounded_above (fun i => s * expect (row i) cost + g) (inside m)) as (e & He0 & He).
    pose proof (Qmult_div_r e c ltac:(lra)) as Hw. set (w := e / c) in *. assert (Hw0 : 0 <= w) by nra. clearbody w.
    assert (H : forall k i, C i -> s * J m mu i k + w * f i <= s * y k + b + w).
    { induction k as [|k IH]; intros i Hi; assert (w * f i <= w) by (specialize (Hf i); nra); [rewrite Hy; simpl; lra|].
      destruct (HC i Hi) as [Hnear | (G & Hlowers & Hnext)]; [specialize (Hnear (S k)); lra|].
      assert (s * J m mu i (S k) + w * expect (row i) (fun o => f (next o)) + - (s * y k + b + w) <= s * expect (row i) cost)
        by (cbn [J]; apply expect_keeps; [now apply row_is_law | intros o Ho%Hnext%IH; lra]).
      apply (Hdrift i _ (row_is_action m mu Hmu i G)), (Qmult_le_compat_r _ _ w) in Hlowers; [|easy].
      apply inside_iff, He in G. specialize (Hg k). lra. }
    exists (b + w). intros i k Hi%(H k). assert (0 <= w * f i) by (specialize (Hf i); nra). lra.
  Qed.

  Variable C : nat -> Prop.
  Hypothesis HC : forall i, C i -> is_goal m i = false /\ forall o, In o (row i) -> C (next o).

  Lemma potential_bounds h : (forall i, C i -> excess 1 h i (row i) <= 0) -> forall i, C i -> bounded i.
  Proof using Hm Hmu HC.
    intros Hslack. destruct (bounded_above (fun i => - h i) (inside m)) as (b & _ & Hb).
    enough (H : forall k i, C i -> J m mu i k <= h i + b) by (intros i Hi; exists (h i + b); auto).
    induction k as [|k IH]; intros i Hi; destruct (HC i Hi) as [G Hnext]; [apply inside_iff, Hb in G; simpl; lra|].
    assert (1 * J m mu i (S k) + 0 * expect (row i) cost + - b <= 1 * expect (row i) (fun o => cost o + 1 * h (next o)))
      by (cbn [J]; apply expect_keeps; [now apply row_is_law | intros o Ho%Hnext%IH; lra]).
    specialize (Hslack i Hi). unfold excess in Hslack. lra.
  Qed.

  (** The weighted cost grows by the gain, and all costs keep near that of the first state. *)
  Lemma shares_bound head place shares gain : (forall i, C i -> i = head \/ lowers place i (row i) = true) ->
    (forall c, In c shares -> 0 < fst c /\ C (snd c)) -> weigh shares (fun _ => 1) == 1 ->
    (forall f, weigh (flows row shares) f == 0) -> weigh shares (fun i => expect (row i) cost) == gain ->
    forall i, C i -> exists b, forall k, J m mu i k <= b + gain * count k.
  Proof using Hm Hmu HC.
    intros Hplace Hshares Hsum Hflows Hgain.
    assert (Hnear : forall s, exists near, forall i k, C i -> s * J m mu i k <= s * J m mu head k + near).
    { intros s. destruct (steps_are_small s) as [g Hg]. apply (ranks_keep_near C place s (J m mu head) g 0); try easy.
      intros i Hi. destruct (HC i Hi), (Hplace i Hi) as [-> |]; [left; intros; lra | now right]. }
    assert (Hmean : forall k, weigh shares (fun i => J m mu i k) <= gain * count k).
    { induction k as [|k IH]; [change (count 0) with 0; clear; induction shares; simpl in *; lra|]. rewrite count_S.
      specialize (Hflows (fun i => J m mu i k)). rewrite weigh_flows in Hflows.
      enough (weigh shares (fun i => J m mu i (S k)) == weigh shares (fun i => expect (row i) cost)
              + weigh shares (fun i => expect (row i) (fun o => J m mu (next o) k))) by lra.
      clear. induction shares as [|c l IH]; [easy|]. unfold weigh in *. cbn [fold_right]. rewrite IH, J_splits. ring. }
    destruct (Hnear 1) as [above Habove], (Hnear (-1)) as [below Hbelow]. intros i Hi. exists (above + below). intros k.
    assert (Hhead : (J m mu head k - below) * weigh shares (fun _ => 1) <= weigh shares (fun i => J m mu i k))
      by (apply weigh_above; intros c [? Hc%(Hbelow _ k)]%Hshares; split; lra).
    rewrite Hsum in Hhead. specialize (Hmean k). specialize (Habove i k Hi). lra.
  Qed.
End Bounded.

Definition falls m nu i := tends_to_infinity (fun k => -1 * J m nu i k).

Lemma falling_is_bounded m nu i : falls m nu i -> bounded m nu i.
Proof.
  intros H. destruct (H 0) as [K HK], (bounded_above (J m nu i) (seq 0 K)) as (b & Hb0 & Hb). exists b. intros k.
  destruct (le_lt_dec K k) as [Hk%HK|]; [lra | apply Hb, in_seq; lia].
Qed.

(** The policy never leaves the set, and from there its rank leads to states of bounded cost. *)
Lemma ranks_bound m nu (C base : nat -> bool) rank : is_model m -> is_policy m nu ->
  (forall i, is_goal m i = false -> base i = true -> bounded m nu i) ->
  (forall i, is_goal m i = false -> C i = true -> base i = false ->
     lowers rank i (taken m nu i) = true /\ forall o, In o (taken m nu i) -> C (next o) = true) ->
  exists b, 0 <= b /\ forall i k, C i = true -> J m nu i k <= b.
Proof.
  intros Hm Hnu Hbase Hrank. destruct (bounded_together m nu (filter base (inside m))) as (b & Hb0 & Hb).
  { intros i [?%inside_iff ?]%filter_In. auto. }
  destruct (ranks_keep_near m nu Hm Hnu (fun i => C i = true) rank 1 (fun _ => 0) 0 b) as [near Hnear]; try easy.
  - intros i Hi. destruct (is_goal m i) eqn:G; [left; intros k; rewrite (proj1 (at_goal m nu i k G)); lra|].
    destruct (base i) eqn:B; [left; intros k | right; auto].
    enough (J m nu i k <= b) by lra. apply Hb, filter_In. now rewrite inside_iff.
  - destruct (Qlt_le_dec near 0); [exists 0 | exists near]; (split; [lra|]); intros i k Hi%(Hnear i k); lra.
Qed.

(** * The rules *)

(** A state of a class, with its place in the list, its action, and its potential or share if the class has those. *)
Record member := { state_of : nat; place_of : nat; choice_of : nat; number_of : Q }.
Inductive gain_evidence := with_potential | with_uniform (gain : Q) | with_shares (gain : Q).
Record class := { members : list member; evidence : gain_evidence }.

Definition states_in (c : class) : list nat := map state_of (members c).
Definition directory (c : class) : nat -> option member :=
  let find := lookup (fun x => Z.of_nat (state_of x)) (members c) in fun i => find (Z.of_nat i).

(** The classes that hold each state. They may overlap. *)
Definition holding (m : model) (classes : list class) : nat -> list member := gather (size m) state_of (flat_map members classes).

Lemma holding_sound m classes i x others : holding m classes i = x :: others -> exists c, In c classes /\ In i (states_in c).
Proof.
  unfold holding. rewrite gather_eq. intros E. assert (H : In x (x :: others)) by now left. rewrite <- E in H.
  apply filter_In in H as [(c & ? & ?)%in_flat_map <-%Nat.eqb_eq]. exists c. split; [easy | now apply in_map].
Qed.

Section Class.
  Variables (m : model) (c : class) (entry : nat -> option member).

  Definition is_member i := match entry i with Some _ => true | None => false end.
  Definition column {A} (part : member -> A) (otherwise : A) i := match entry i with Some x => part x | None => otherwise end.
  Definition class_action i : action := taken m (column choice_of O) i.
  Definition class_slack i := slack 1 (column number_of 0) i (class_action i).

  (** If [strict], the gain must be negative. The rule on its sign has the name [gain_rule]. *)
  Definition rules_of_class (gain_rule : string) (strict : bool) :=
    let states := states_in c in
    let first := hd O states in
    let every test := forallb test states in
    let has_sign x := rule gain_rule (if strict then is_less x 0 else Qle_bool x 0) in
    [rule "no-goal" (is_member first && every (fun i => column choice_of O i <? length (actions m i))%nat);
     rule "loop-closed" (every (fun i => forallb (fun o => is_member (next o)) (class_action i)));
     rule "class-connected" (every (fun i => (i =? first)%nat || lowers (column place_of O) i (class_action i)))] ++
    match evidence c with
    | with_potential => [rule "class-slack" (every (fun i => Qle_bool (class_slack i) 0)); has_sign (class_slack first)]
    | with_uniform gain => [rule "class-uniform" (every (fun i => Qeq_bool (mean (class_action i) cost) gain)); has_sign gain]
    | with_shares gain =>
        let shares := map (fun i => (column number_of 0 i, i)) states in
        [rule "class-distribution" (every (fun i => is_less 0 (column number_of 0 i)) && Qeq_bool (weighted shares (fun _ => 1)) 1);
         rule "class-invariant" (cancels (length states) (column place_of O) (flows class_action shares));
         rule "class-gain" (Qeq_bool (weighted shares (fun i => mean (class_action i) cost)) gain); has_sign gain]
    end.

  Hypothesis Hentry : forall i, is_member i = true <-> In i (states_in c).

  Lemma class_is_loop gain_rule strict : accepted (rules_of_class gain_rule strict) ->
    In (hd O (states_in c)) (states_in c) /\ forall i, In i (states_in c) ->
    (column choice_of O i < length (actions m i))%nat /\ forall o, In o (class_action i) -> In (next o) (states_in c).
  Proof.
    intros [H _]%accepted_app. revert H. each_rule. rewrite 2 forallb_forall. intros ([Hfirst%Hentry Hchoice] & Hclosed & _).
    split; [easy|]. intros i Hi. split; [now apply Nat.ltb_lt, Hchoice|].
    intros o Ho. now apply Hentry, (proj1 (forallb_forall _ _) (Hclosed i Hi)).
  Qed.

  (** What the rules say of any policy that takes the class's actions. *)
  Lemma class_is_cheap gain_rule strict nu : accepted (rules_of_class gain_rule strict) -> is_model m -> is_policy m nu ->
    (forall i, In i (states_in c) -> nu i = column choice_of O i) ->
    forall i, In i (states_in c) -> if strict then falls m nu i else bounded m nu i.
  Proof.
    intros H Hm Hnu Hsame. destruct (class_is_loop _ _ H) as [_ Hloop]. apply accepted_app in H as [Hconnected H].
    revert Hconnected. each_rule. intros (_ & _ & Hconnected & _). rewrite forallb_forall in Hconnected.
    set (C := states_in c) in *. set (first := hd O C) in *. set (place := column place_of O) in *.
    assert (Hrow : forall i, In i C -> class_action i = taken m nu i) by (intros i Hi; unfold class_action, taken; now rewrite Hsame).
    assert (HC : forall i, In i C -> is_goal m i = false /\ forall o, In o (taken m nu i) -> In (next o) C).
    { intros i Hi. destruct (Hloop i Hi). rewrite <- Hrow by easy. split; [|easy]. unfold is_goal. now destruct (actions m i). }
    assert (Hplace : forall i, In i C -> i = first \/ lowers place i (taken m nu i) = true)
      by (intros i Hi; rewrite <- Hrow by easy; destruct (orb_prop _ _ (Hconnected i Hi)) as [?%Nat.eqb_eq|]; auto).
    assert (Hsign : forall x, (if strict then is_less x 0 else Qle_bool x 0) = true -> x <= 0 /\ (strict = true -> x < 0))
      by (destruct strict; [intros x ?%is_less_iff | intros x ?%Qle_bool_iff]; split; easy || lra).
    assert (Hpotential : forall h, (forall i, In i C -> excess 1 h i (taken m nu i) <= 0) ->
      (strict = true -> In first C -> excess 1 h first (taken m nu first) < 0) ->
      forall i, In i C -> if strict then falls m nu i else bounded m nu i).
    { intros h Hslack Hfirst i Hi. destruct strict; [|now apply (potential_bounds m nu Hm Hnu _ HC h)].
      apply (slacks_diverge m nu Hm Hnu (-1) C h place); [intros j Hj; now apply inside_iff, HC | intros j o Hj; now apply HC | easy |].
      intros j Hj. specialize (Hslack j Hj).
      destruct (Hplace j Hj) as [-> | ?]; [left; specialize (Hfirst eq_refl Hj); lra | right; split; [lra | easy]]. }
    revert H. destruct (evidence c) as [|gain|gain]; each_rule; rewrite forallb_forall; unfold class_slack.
    - intros (Hslack & [_ Hfirst]%Hsign & _). apply (Hpotential (column number_of 0)).
      + intros i Hi. rewrite <- slack_is_excess, <- Hrow by easy. now apply Qle_bool_iff, Hslack.
      + intros E Hi. rewrite <- slack_is_excess, <- Hrow by easy. auto.
    - intros (Hcost & [Hgain Hstrict]%Hsign & _).
      assert (E : forall i, In i C -> excess 1 (fun _ => 0) i (taken m nu i) == gain).
      { intros i Hi. specialize (Hcost i Hi). apply Qeq_bool_iff in Hcost. unfold excess.
        rewrite Hrow, (mean_is_expect _ _ (fun o => cost o + 1 * 0)) in Hcost by (easy || intros; ring). lra. }
      apply (Hpotential (fun _ => 0)); [intros i ->%E | intros ? ->%E]; auto.
    - set (shares := map _ C). intros ([Hpositive Hsum%Qeq_bool_iff] & Hflows & Hmean%Qeq_bool_iff & [Hgain Hstrict]%Hsign & _) i Hi.
      assert (Hshares : forall x, In x shares -> 0 < fst x /\ In (snd x) C)
        by (intros x (j & <- & Hj)%in_map_iff; split; [now apply is_less_iff, Hpositive | easy]).
      assert (Hweigh : forall f, weigh shares (fun j => f (class_action j)) = weigh shares (fun j => f (taken m nu j))).
      { intros f. clear - Hshares Hrow. induction shares as [|x l IH]; simpl; [easy|].
        rewrite Hrow, IH; auto with datatypes. apply Hshares. now left. }
      rewrite (weighted_is_weigh _ _ (fun _ => 1)) in Hsum by easy.
      rewrite (weighted_is_weigh _ _ (fun j => expect (class_action j) cost)), (Hweigh (fun a => expect a cost)) in Hmean
        by (intros; now apply mean_is_expect).
      destruct (shares_bound m nu Hm Hnu _ HC first place shares gain Hplace Hshares Hsum) with (i := i) as [b Hb]; try easy.
      { intros f. apply (cancels_holds _ _ _ f) in Hflows. rewrite weigh_flows in *.
        now rewrite <- (Hweigh (fun a => expect a (fun o => f (next o)))). }
      destruct strict; [|exists b; intros k; specialize (Hb k); pose proof (count_nonnegative k); nra].
      specialize (Hstrict eq_refl). intros x. destruct (multiples_grow (- gain) ltac:(lra) (x + b)) as [K HK].
      exists K. intros k Hk%HK. specialize (Hb k). lra.
  Qed.
End Class.

Lemma directory_lists c i : is_member (directory c) i = true <-> In i (states_in c).
Proof.
  unfold is_member, directory, states_in. rewrite in_map_iff.
  pose proof (lookup_spec (fun x => Z.of_nat (state_of x)) (members c) (Z.of_nat i)) as H. destruct lookup as [x|].
  - split; [|easy]. exists x. split; [lia | easy].
  - split; [easy|]. intros (x & <- & Hx). now destruct (H x Hx).
Qed.
