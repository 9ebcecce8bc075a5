(** The oscillations of the claim policy_total: the rules total-wave, total-goal and total-value.

    To follow every state's waves through a whole period would take quadratic time. So hints name a few states that
    stand for the others, and the rules confirm the hints. *)

From ExactSSP Require Import Rules Chains Sums Fading.

(** The test holds at the n steps from [from] on. The recursion is only as deep as n is long. *)
Fixpoint every_step (n : positive) (from : Z) (test : Z -> bool) : bool :=
  match n with
  | xH => test from
  | xO half => every_step half from test && every_step half (from + Zpos half) test
  | xI half => test from && every_step half (from + 1) test && every_step half (from + 1 + Zpos half) test
  end.

Lemma every_step_holds test n k : forall from, every_step n from test = true -> (from <= k < from + Zpos n)%Z ->
  test k = true.
Proof.
  induction n as [n IH|n IH|]; intros from; cbn [every_step]; rewrite ?andb_true_iff.
  - intros [[H0 H1] H2] Hk. destruct (Z.eq_dec k from) as [-> |]; [easy|].
    destruct (Z_lt_le_dec k (from + 1 + Zpos n)); [apply (IH _ H1) | apply (IH _ H2)]; lia.
  - intros [H1 H2] Hk. destruct (Z_lt_le_dec k (from + Zpos n)); [apply (IH _ H1) | apply (IH _ H2)]; lia.
  - intros H Hk. now replace k with from by lia.
Qed.

Lemma within_a_period n test k : every_step n 0 test = true -> exists j, test j = true /\ (Zpos n | k - j)%Z.
Proof.
  intros H. exists (k mod Zpos n)%Z. split; [now apply (every_step_holds _ _ _ _ H), Z.mod_pos_bound|].
  exists (k / Zpos n)%Z. rewrite Z.mod_eq by easy. ring.
Qed.

Definition divides (d : positive) (x : Z) : bool := (x mod Zpos d =? 0)%Z.

Lemma divides_holds d x : divides d x = true -> (Zpos d | x)%Z.
Proof. now intros H%Z.eqb_eq%Z.mod_divide. Qed.

(** * One oscillation *)

(** The hint [wave_peer] names a state with the same equation, up to a shift. *)
Record oscillation :=
  { wave_period : positive; wave_entry : nat -> Z -> Q; wave_of : nat -> nat; shift_of : nat -> Z;
    wave_peer : nat -> nat }.

Definition wave_at (w : oscillation) (i : nat) (k : Z) : Q :=
  wave_entry w (wave_of w i) ((shift_of w i + k) mod Zpos (wave_period w)).

(** The sequence of i is that of j, [lead] steps ahead. *)
Definition leads_by (w : oscillation) (lead : Z) (i j : nat) : bool :=
  (wave_of w i =? wave_of w j)%nat && divides (wave_period w) (shift_of w i - shift_of w j - lead).

Lemma wave_at_same w i j k l : wave_of w i = wave_of w j ->
  (Zpos (wave_period w) | shift_of w i + k - (shift_of w j + l))%Z -> wave_at w i k = wave_at w j l.
Proof.
  intros E [q Hq]. unfold wave_at. rewrite E, <- (Z.mod_add (shift_of w j + l) q) by easy. do 2 f_equal. lia.
Qed.

Lemma wave_repeats w i k l : (Zpos (wave_period w) | k - l)%Z -> wave_at w i k = wave_at w i l.
Proof. intros [q Hq]. apply wave_at_same; [easy | exists q; lia]. Qed.

Lemma leads_by_holds w lead i j k : leads_by w lead i j = true -> wave_at w i k = wave_at w j (k + lead).
Proof. intros [E%Nat.eqb_eq [q Hq]%divides_holds]%andb_true_iff. apply wave_at_same; [easy | exists q; lia]. Qed.

Lemma wave_has_ceiling w i s : exists b, forall k, s * wave_at w i k <= b.
Proof.
  destruct (bounded_above (fun n => s * wave_entry w (wave_of w i) (Z.of_nat n)) (seq 0 (Pos.to_nat (wave_period w))))
    as (b & _ & Hb).
  exists b. intros k. unfold wave_at. pose proof (Z.mod_pos_bound (shift_of w i + k) (Zpos (wave_period w)) eq_refl) as H.
  set (j := (_ mod _)%Z) in *. clearbody j. rewrite <- (Z2Nat.id j) by easy. apply Hb, in_seq. lia.
Qed.

Fixpoint outcomes_lead_by (w : oscillation) (lead : Z) (a b : action) : bool :=
  match a, b with
  | [], [] => true
  | x :: a, y :: b =>
      Qeq_bool (probability x) (probability y) && leads_by w lead (next x) (next y) && outcomes_lead_by w lead a b
  | _, _ => false
  end.

(** At the [wanted] states, the sequence is the mean of the successors' sequences, one step late. *)
Definition wave_recurs m mu (wanted : nat -> bool) (w : oscillation) : bool :=
  every_state m (fun i =>
    if wanted i then
      let j := wave_peer w i in
      if (j =? i)%nat then
        every_step (wave_period w) 0 (fun k =>
          Qeq_bool (wave_at w i (k + 1)) (mean (taken m mu i) (fun o => wave_at w (next o) k)))
      else
        let lead := (shift_of w i - shift_of w j)%Z in
        (j <? size m)%nat && wanted j && (wave_peer w j =? j)%nat &&
        leads_by w lead i j && outcomes_lead_by w lead (taken m mu i) (taken m mu j)
    else true).

Lemma wave_recurs_holds m mu wanted w i k : wave_recurs m mu wanted w = true -> (i < size m)%nat -> wanted i = true ->
  wave_at w i (k + 1) == expect (taken m mu i) (fun o => wave_at w (next o) k).
Proof.
  intros H. assert (Hpeer : forall j k, (j < size m)%nat -> wanted j = true -> (wave_peer w j =? j)%nat = true ->
                            wave_at w j (k + 1) == expect (taken m mu j) (fun o => wave_at w (next o) k)).
  { clear i k. intros j k Hj%(every_state_holds _ _ _ H) Hwanted Hown. cbv zeta in Hj. rewrite Hwanted, Hown in Hj.
    destruct (within_a_period _ _ k Hj) as (l & Hl%Qeq_bool_iff & Hk).
    rewrite (wave_repeats w j (k + 1) (l + 1)), Hl by now rewrite Z.add_add_simpl_r_r.
    apply mean_is_expect. intros o. now rewrite (wave_repeats w _ k l). }
  intros Hi Hwanted. pose proof (every_state_holds _ _ _ H Hi) as Hrule. cbv beta zeta in Hrule. rewrite Hwanted in Hrule.
  destruct (wave_peer w i =? i)%nat eqn:Hown; [auto|]. rewrite !andb_true_iff in Hrule.
  destruct Hrule as ((((Hj%Nat.ltb_lt & ?) & ?) & Hlead) & Hrows).
  rewrite (leads_by_holds _ _ _ _ _ Hlead), Z.add_shuffle0, Hpeer by easy. revert Hrows.
  generalize (taken m mu (wave_peer w i)).
  clear. induction (taken m mu i) as [|x a IH]; intros [|y b]; try easy. simpl. rewrite !andb_true_iff.
  intros [[->%Qeq_bool_iff Hlead] ->%IH]. now rewrite (leads_by_holds _ _ _ _ k Hlead).
Qed.

(** * The sum of all oscillations *)

(** A hint: at [group_state], the oscillations with these numbers repeat after [group_period] and have this least sum. *)
Record wave_group := { group_state : nat; group_members : list nat; group_period : positive; group_least : Q }.

(** The hints for a state split the oscillations into groups, each with a lead, and name a step at which all groups are
    least. For coprime periods there is such a step by the Chinese remainder theorem,
    which the proof thus does not need. *)
Record oscillations :=
  { oscillation_count : nat; oscillation_at : nat -> oscillation; group_count : nat; group_at : nat -> wave_group;
    groups_of : nat -> list (nat * Z); lowest_step : nat -> Z }.

Section Swing.
  Variable W : oscillations.
  Notation part := (oscillation_at W).

  Definition swing (i : nat) (k : Z) : Q := add_below (oscillation_count W) (fun n => wave_at (part n) i k) 0.
  Definition least_swing (i : nat) : Q := swing i (lowest_step W i).
  Definition waves_recur m mu wanted := every_below (oscillation_count W) (fun n => wave_recurs m mu wanted (part n)).

  Lemma swing_is_sum i k : swing i k == sum_to (fun n => wave_at (part n) i k) (oscillation_count W).
  Proof. unfold swing. rewrite add_below_is_sum. ring. Qed.

  Lemma swing_recurs m mu wanted i k : waves_recur m mu wanted = true -> (i < size m)%nat -> wanted i = true ->
    swing i (k + 1) == expect (taken m mu i) (fun o => swing (next o) k).
  Proof.
    intros H Hi Hwanted.
    rewrite swing_is_sum,
      (sum_to_eq _ _ _ (fun n Hn => wave_recurs_holds m mu _ _ i k (every_below_holds _ _ n H Hn) Hi Hwanted)).
    rewrite (sum_to_expect _ (fun o n => wave_at (part n) (next o) k)).
    induction (taken m mu i) as [|o a IH]; simpl; [|rewrite IH, swing_is_sum]; easy.
  Qed.

  Lemma swing_has_ceiling i s : exists b, forall k, s * swing i k <= b.
  Proof.
    setoid_rewrite swing_is_sum. induction (oscillation_count W) as [|n [b Hb]]; [exists 0; simpl; intros; lra|].
    destruct (wave_has_ceiling (part n) i s) as [c Hc]. exists (b + c). intros k. specialize (Hb k). specialize (Hc k).
    simpl. lra.
  Qed.

  Lemma swing_returns i k K : exists l, (K <= l)%nat /\ swing i (Z.of_nat l) == swing i k.
  Proof.
    assert (exists d, forall n, (n < oscillation_count W)%nat -> (Zpos (wave_period (part n)) | Zpos d)%Z) as [d Hd].
    { induction (oscillation_count W) as [|c [d Hd]]; [now exists 1%positive|].
      exists (d * wave_period (part c))%positive.
      rewrite Pos2Z.inj_mul.
      intros n [Hn | ->]%Nat.lt_succ_r%Nat.lt_eq_cases; auto using Z.divide_mul_l, Z.divide_factor_r. }
    set (rounds := (Z.abs k + Z.of_nat K)%Z).
    assert (1 * rounds <= Zpos d * rounds)%Z by (apply Z.mul_le_mono_nonneg_r; lia).
    exists (Z.to_nat (k + Zpos d * rounds)). split; [lia|]. rewrite Z2Nat.id, !swing_is_sum by lia. apply sum_to_eq.
    intros n Hn. rewrite (wave_repeats _ _ _ k); [easy|]. rewrite Z.add_simpl_l. auto using Z.divide_mul_l.
  Qed.

  Definition add_each {A} (x : A -> Q) (l : list A) : Q := fold_left (fun sum a => add sum (x a)) l 0.

  Lemma add_each_cons {A} (x : A -> Q) a l : add_each x (a :: l) == x a + add_each x l.
  Proof.
    assert (H : forall sum, fold_left (fun sum a => add sum (x a)) l sum == sum + add_each x l).
    { unfold add_each.
      induction l as [|b l IH]; intros sum; cbn [fold_left]; [|rewrite IH, (IH (add 0 _)), !add_is_sum]; ring. }
    unfold add_each at 1. cbn [fold_left]. rewrite H, add_is_sum. ring.
  Qed.

  Definition group_is_right (g : wave_group) : bool :=
    forallb (fun n => divides (wave_period (part n)) (Zpos (group_period g))) (group_members g) &&
    every_step (group_period g) 0
      (fun k => Qle_bool (group_least g) (add_each (fun n => wave_at (part n) (group_state g) k) (group_members g))).

  Definition members_once (used : list (nat * Z)) : lottery :=
    flat_map (fun u => map (fun n => (1, n)) (group_members (group_at W (fst u)))) used.

  Definition is_lowest (i : nat) : bool :=
    let used := groups_of W i in
    forallb (fun u => (fst u <? group_count W)%nat && let g := group_at W (fst u) in
                      forallb (fun n => leads_by (part n) (snd u) i (group_state g)) (group_members g)) used &&
    cancels (oscillation_count W) id (members_once used ++ flat_map (fun n => [(-1, n)]) (seq 0 (oscillation_count W))) &&
    Qle_bool (least_swing i) (add_each (fun u => group_least (group_at W (fst u))) used).

  Definition groups_are_right : bool := every_below (group_count W) (fun g => group_is_right (group_at W g)).

  Lemma group_bounds g lead i k : group_is_right g = true ->
    forallb (fun n => leads_by (part n) lead i (group_state g)) (group_members g) = true ->
    group_least g <= weigh (map (fun n => (1, n)) (group_members g)) (fun n => wave_at (part n) i k).
  Proof.
    intros [Hperiods (l & Hleast%Qle_bool_iff & Hl)%(within_a_period _ _ (k + lead))]%andb_true_iff Hleads.
    apply (Qle_trans _ _ _ Hleast). clear Hleast. induction (group_members g) as [|n members IH]; [easy|].
    apply andb_true_iff in Hperiods as [Hn%divides_holds Hperiods], Hleads as [Hlead Hleads].
    specialize (IH Hperiods Hleads). rewrite add_each_cons. simpl.
    rewrite (leads_by_holds _ _ _ _ k Hlead), (wave_repeats _ _ _ _ (Z.divide_trans _ _ _ Hn Hl)). lra.
  Qed.

  Theorem is_lowest_holds i k : groups_are_right = true -> is_lowest i = true -> least_swing i <= swing i k.
  Proof.
    intros Hgroups [[Hused Honce]%andb_true_iff Hleast%Qle_bool_iff]%andb_true_iff. apply (Qle_trans _ _ _ Hleast).
    set (x := fun n => wave_at (part n) i k). apply (cancels_holds _ _ _ x) in Honce.
    rewrite weigh_app, weigh_each_below in Honce.
    rewrite (sum_to_eq _ (fun n => -1 * x n + 0 * x n)), sum_to_linear in Honce by (intros; simpl; ring).
    rewrite swing_is_sum. fold x. apply Qle_trans with (weigh (members_once (groups_of W i)) x); [|lra].
    clear Honce Hleast. induction (groups_of W i) as [|u used IH]; [easy|].
    apply andb_true_iff in Hused as [[Hu%Nat.ltb_lt%(every_below_holds _ _ _ Hgroups) Hleads]%andb_true_iff Hrest%IH].
    pose proof (group_bounds _ _ i k Hu Hleads) as Hgroup. rewrite add_each_cons. fold x in Hgroup.
    cbn [members_once flat_map]. rewrite weigh_app. now apply Qplus_le_compat.
  Qed.
End Swing.
